package model

import "fmt"

// Count returns a number with its noun, whose plural ends in s: "1 thread", "2 threads".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Percent returns a share of 1 in percent, to two digits, or to a whole percent from 100% on.
func Percent(share float64) string {
	if share >= 0.99 && share < 1e4 {
		return fmt.Sprintf("%.0f%%", 100*share)
	}
	return fmt.Sprintf("%.2g%%", 100*share)
}
