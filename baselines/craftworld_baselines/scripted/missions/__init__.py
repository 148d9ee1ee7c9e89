"""The scripted team in a mission. Each seat knows only what it sees and is signalled."""
