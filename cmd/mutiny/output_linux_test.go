package main

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/mutiny/mutiny/checkers"
)

func TestOnlyAWillingTerminalGetsColour(t *testing.T) {
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err == nil {
		defer terminal.Close()
		err = unix.IoctlSetWinsize(int(terminal.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 80})
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("TERM", "xterm")
	for noColor, want := range map[string]string{"": "\x1b[1;32mVALID\x1b[0m", "1": "VALID"} {
		t.Setenv("NO_COLOR", noColor)
		if got, piped := paint(terminal, checkers.Valid, "VALID"), paint(new(strings.Builder), checkers.Valid, "VALID"); got != want || piped != "VALID" {
			t.Errorf("NO_COLOR=%s: a terminal got %q, and a pipe %q", noColor, got, piped)
		}
	}
}
