package main

import (
	"strings"
	"testing"
)

func TestGuessesAreNoCommandsAndLeadToOne(t *testing.T) {
	for _, guess := range guesses {
		root := rootCommand(newApp())
		for word := range strings.FieldsSeq(guess.words) {
			if _, _, err := root.Find([]string{word}); err == nil {
				t.Errorf("%s is a command", word)
			}
		}
		root.InitDefaultVersionFlag()
		cmd, rest, err := root.Find(strings.Fields(guess.command))
		if err == nil {
			err = cmd.ParseFlags(rest)
		}
		if err != nil {
			t.Errorf("ebo %s: %v", guess.command, err)
		}
	}
}
