package model

import "testing"

func TestNumbersReadAsWords(t *testing.T) {
	for _, c := range [][2]string{
		{Count(0, "atom"), "0 atoms"}, {Count(1, "atom"), "1 atom"}, {Count(2, "atom"), "2 atoms"},
		{Percent(0.000368), "0.037%"}, {Percent(0.853), "85%"}, {Percent(0.996), "100%"}, {Percent(2.34), "234%"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
