package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/test/harness"
)

const (
	// startTimeout allows for building the manager and the plugin.
	startTimeout = 10 * time.Minute
	stepTimeout  = 2 * time.Minute
	endOfStep    = "end of step, exit status "
)

// TestTheTutorialDoesWhatItShows types the page's commands into the shell that its first command opens.
func TestTheTutorialDoesWhatItShows(t *testing.T) {
	g := NewWithT(t)
	page, err := os.ReadFile("../../docs/tutorial.md")
	g.Expect(err).NotTo(HaveOccurred())
	steps := parseSteps(string(page))
	g.Expect(len(steps)).To(BeNumerically(">", 2))
	first, last := steps[0], steps[len(steps)-1]

	term := openTerminal(t, first.commands)
	greeting, _ := term.run("true", startTimeout)
	g.Expect(missingLines(first.output, greeting)).To(BeEmpty(), greeting)

	for _, s := range steps[1 : len(steps)-1] {
		follow(t, term, s)
	}

	term.send(last.commands)
	g.Eventually(term.exited, stepTimeout).Should(Receive(Succeed()))
}

// follow runs a step. Like a reader, it repeats one that only reads until the output is as shown.
func follow(t *testing.T, term *terminal, s step) {
	t.Helper()
	var output string
	check := func(g Gomega) {
		var status string
		output, status = term.run(s.commands, stepTimeout)
		g.Expect(missingLines(s.output, output)).To(BeEmpty(), "$ %s\n%s", s.commands, output)
		// A step may fail only where the page shows what it prints, as for a drain's timeout.
		if s.output == "" {
			g.Expect(status).To(Equal("0"), "$ %s\n%s", s.commands, output)
		}
	}
	if g := NewWithT(t); s.onlyReads() {
		g.Eventually(check, stepTimeout, time.Second).Should(Succeed())
	} else {
		check(g)
	}
	t.Logf("$ %s\n%s", s.commands, output)
}

// terminal is a running command that reads shell commands from its standard input.
type terminal struct {
	t      *testing.T
	input  io.Writer
	pipe   *os.File
	output *bufio.Scanner
	exited chan error
}

func openTerminal(t *testing.T, command string) *terminal {
	g := NewWithT(t)
	root, err := harness.Path(".")
	g.Expect(err).NotTo(HaveOccurred())
	reader, writer, err := os.Pipe()
	g.Expect(err).NotTo(HaveOccurred())

	cmd := exec.CommandContext(t.Context(), "bash", "-c", command)
	cmd.Dir, cmd.Stdout, cmd.Stderr = root, writer, writer
	input, err := cmd.StdinPipe()
	g.Expect(err).NotTo(HaveOccurred())
	// The end of its input ends the shell, which lets the lab stop in order.
	cmd.Cancel, cmd.WaitDelay = input.Close, stepTimeout
	g.Expect(cmd.Start()).To(Succeed())
	g.Expect(writer.Close()).To(Succeed())

	term := &terminal{t: t, input: input, pipe: reader, output: bufio.NewScanner(reader), exited: make(chan error, 1)}
	go func() {
		term.exited <- cmd.Wait()
		close(term.exited)
	}()
	t.Cleanup(func() {
		if err := <-term.exited; err != nil {
			t.Logf("The tutorial ended with: %v", err)
		}
		g.Expect(reader.Close()).To(Succeed())
	})
	return term
}

func (term *terminal) send(text string) {
	_, err := fmt.Fprintln(term.input, text)
	NewWithT(term.t).Expect(err).NotTo(HaveOccurred())
}

// run stops at the first command that fails. It returns all that was printed since the last call.
func (term *terminal) run(commands string, timeout time.Duration) (output, status string) {
	term.t.Helper()
	NewWithT(term.t).Expect(term.pipe.SetReadDeadline(time.Now().Add(timeout))).To(Succeed())
	term.send(fmt.Sprintf("(\nset -e\n%s\n) </dev/null; echo %s$?", commands, endOfStep))
	var printed strings.Builder
	for term.output.Scan() {
		line, status, ended := strings.Cut(term.output.Text(), endOfStep)
		printed.WriteString(line + "\n")
		if ended {
			return printed.String(), status
		}
	}
	term.t.Fatalf("the shell ended or hung (%v) at:\n$ %s\n%s", term.output.Err(), commands, printed.String())
	return "", ""
}
