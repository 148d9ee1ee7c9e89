"""Why a team scored what it did, counted from its episodes' records with no model."""

from craftworld.diagnosis.counts import EpisodeCounts, Moment
from craftworld.diagnosis.report import (
    Count,
    Diagnosis,
    Finding,
    IllegalAction,
    LeftDown,
    MissionCounts,
    Share,
    Speech,
    TaskCounts,
    diagnose,
)
from craftworld.diagnosis.tallying import tally
from craftworld.diagnosis.wording import CAUSES, SPEECH

__all__ = [
    "CAUSES",
    "SPEECH",
    "Count",
    "Diagnosis",
    "EpisodeCounts",
    "Finding",
    "IllegalAction",
    "LeftDown",
    "MissionCounts",
    "Moment",
    "Share",
    "Speech",
    "TaskCounts",
    "diagnose",
    "tally",
]
