package check

import (
	"encoding/xml"
	"strings"

	"idlab/harness/record"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	ClassName string        `xml:"classname,attr"`
	File      string        `xml:"file,attr"`
	Failure   *junitProblem `xml:"failure"`
	Error     *junitProblem `xml:"error"`
}

type junitProblem struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func newJUnitProblem(problemType, text string) *junitProblem {
	firstLine, _, _ := strings.Cut(text, "\n")
	return &junitProblem{Type: problemType, Message: firstLine, Text: text}
}

// EncodeJUnit returns the report as JUnit XML, with a suite for each file and a test case for each claim on each server.
// A cause of exit status 1 is a failure, and a cause of exit status 2 is an error.
func (r *Report) EncodeJUnit() ([]byte, error) {
	var document junitReport
	for _, file := range r.Files {
		suite := junitSuite{Name: file.Path, Cases: file.listJUnitCases()}
		for i := range suite.Cases {
			suite.Cases[i].ClassName, suite.Cases[i].File = file.Path, file.Path
			suite.addCase(suite.Cases[i])
			document.addCase(suite.Cases[i])
		}
		document.Suites = append(document.Suites, suite)
	}
	content, err := xml.MarshalIndent(document, "", "  ") // it replaces the characters that XML does not allow
	return []byte(xml.Header + string(content) + "\n"), err
}

func (c *junitCounts) addCase(testCase junitCase) {
	c.Tests++
	if testCase.Failure != nil {
		c.Failures++
	}
	if testCase.Error != nil {
		c.Errors++
	}
}

func (f File) listJUnitCases() (cases []junitCase) {
	if f.Error != "" {
		cases = append(cases, junitCase{Name: "load", Error: newJUnitProblem(string(f.Status), f.Error)})
	}
	for _, run := range f.Runs {
		suffix := " [" + run.Server + "]"
		if run.Error != "" {
			cases = append(cases, junitCase{Name: "run" + suffix, Error: newJUnitProblem(string(StatusError), run.Error)})
		}
		if run.hasNoClaim() {
			cases = append(cases, junitCase{Name: "run" + suffix, Error: newJUnitProblem(string(StatusInconclusive), noClaimMessage)})
		}
		for _, claim := range run.Claims {
			testCase := junitCase{Name: claim.formatLabel() + suffix}
			switch claim.Verdict {
			case record.Refuted:
				testCase.Failure = newJUnitProblem(string(claim.Verdict), claim.Reason)
			case record.Inconclusive:
				testCase.Error = newJUnitProblem(string(claim.Verdict), claim.Reason)
			}
			cases = append(cases, testCase)
		}
		if len(run.UnexpectedLosses) > 0 {
			cases = append(cases, junitCase{Name: "losses" + suffix, Failure: newJUnitProblem("loss", strings.Join(run.UnexpectedLosses, "\n"))})
		}
	}
	return cases
}
