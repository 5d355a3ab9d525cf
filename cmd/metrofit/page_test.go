package main

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestRoundedFollowsTheSD(t *testing.T) {
	for _, c := range []struct {
		x, sd float64
		want  string
	}{
		{25.7312, 5.9, "25.73"},
		{0.6098765, 0.0586, "0.6099"},
		{123456.7, 2000, "123457"},
		{1.23456e-9, 2e-10, "1.235e-09"},
		{-0.00031, 1, "-0.00031"},
		{2.5, 0, "2.5"},
		{math.NaN(), 1, "-"},
	} {
		if got := rounded(c.x, c.sd); got != c.want {
			t.Errorf("%g with sd %g is shown as %s, not %s", c.x, c.sd, got, c.want)
		}
	}
}

func TestAPanicIsOneLine(t *testing.T) {
	root, stderr := rootCommand(), &bytes.Buffer{}
	root.SetErr(stderr)
	root.AddCommand(&cobra.Command{Use: "crash", RunE: func(*cobra.Command, []string) error { panic("struck") }})
	code := execute(t.Context(), root, []string{"crash"})
	if text := stderr.String(); code != exitEnvironment || strings.Count(text, "\n") != 1 || !strings.Contains(text, "internal error at page_test.go") {
		t.Errorf("exit %d with %q", code, text)
	}
}
