"""The game in words: observations to text, replies to actions, and the rule book."""

from craftworld.text.chat import CutOff
from craftworld.text.observation import describe
from craftworld.text.parser import parse_reply
from craftworld.text.rule_book import instructions

__all__ = ["CutOff", "describe", "instructions", "parse_reply"]
