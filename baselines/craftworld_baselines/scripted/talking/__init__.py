"""The scripted team that also talks in plain sentences, `scripted:talking`."""
