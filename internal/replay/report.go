package replay

import (
	"cmp"
	"slices"
	"sync"

	"guard/hook"
	"guard/internal/hint"
	"guard/presets"
)

const (
	maxProblems = 5
	maxSubject  = 1000 // bytes
)

// Counts are totals over tool calls.
type Counts struct {
	Calls int `json:"calls"` // those judged: the sum of the next four
	Pass  int `json:"pass"`
	Save  int `json:"save"`
	Ask   int `json:"ask"`
	Deny  int `json:"deny"`
	// Unjudged calls were made in a project whose policy cannot be worked out.
	Unjudged    int `json:"unjudged"`
	BrokenLines int `json:"broken_lines"`
}

// A Report is the outcome of a replay.
type Report struct {
	Transcripts int `json:"transcripts"`
	Unreadable  int `json:"unreadable"`
	Counts
	// Rules are in order of strictness, then of count.
	Rules []*Rule `json:"rules"`
	// Problems are the first few reasons for unreadable transcripts and unjudged calls.
	Problems []string `json:"problems"`
}

// A Rule is how often one rule gave one verdict, with the first calls that differ from each other.
type Rule struct {
	ID       string    `json:"rule"`
	Verdict  string    `json:"verdict"`
	Count    int       `json:"count"`
	Examples []Example `json:"examples"`

	strictness presets.Verdict
}

// An Example is one call, with secrets redacted.
type Example struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Tool    string `json:"tool"`
	Subject string `json:"subject"` // the command, path or URL
	Reason  string `json:"reason"`
}

func (c *Counts) add(v presets.Verdict) {
	c.Calls++
	switch v {
	case presets.Pass:
		c.Pass++
	case presets.Save:
		c.Save++
	case presets.Ask:
		c.Ask++
	default:
		c.Deny++
	}
}

// A tally gathers the workers' results. The report does not depend on the order in which they arrive.
type tally struct {
	options    Options
	totalBytes int64

	mu        sync.Mutex
	report    Report
	doneBytes int64
}

func (t *tally) addTranscript(err error) {
	if err != nil {
		t.addProblem(err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if err != nil {
		t.report.Unreadable++
	} else {
		t.report.Transcripts++
	}
}

func (t *tally) addProblem(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if r := &t.report; len(r.Problems) < maxProblems && !slices.Contains(r.Problems, err.Error()) {
		r.Problems = append(r.Problems, err.Error())
	}
}

func (t *tally) addBatch(c Counts, size int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := &t.report
	r.Counts = Counts{
		r.Calls + c.Calls, r.Pass + c.Pass, r.Save + c.Save, r.Ask + c.Ask, r.Deny + c.Deny,
		r.Unjudged + c.Unjudged, r.BrokenLines + c.BrokenLines,
	}
	if t.doneBytes += int64(size); t.options.Progress != nil {
		share := 0.0
		if t.totalBytes > 0 {
			share = min(1, float64(t.doneBytes)/float64(t.totalBytes))
		}
		t.options.Progress(r.Calls, share)
	}
}

func (t *tally) addVerdict(result hook.Result, e Example, judge *hook.Judge) {
	t.mu.Lock()
	defer t.mu.Unlock()
	rule := t.rule(result)
	rule.Count++
	if n := len(rule.Examples); n >= t.options.Examples && (n == 0 || inOrder(rule.Examples[n-1], e) <= 0) {
		return
	}
	// Redacting comes first, or a cut could leave half a secret.
	e.Subject, e.Reason = hint.Cut(judge.Redact(e.Subject), maxSubject), judge.Redact(result.Message)
	all := append(rule.Examples, e) //nolint:gocritic // stored back below
	slices.SortStableFunc(all, inOrder)
	seen := map[string]bool{}
	all = slices.DeleteFunc(all, func(e Example) bool {
		repeat := seen[e.Subject]
		seen[e.Subject] = true
		return repeat
	})
	rule.Examples = all[:min(len(all), t.options.Examples)]
}

func inOrder(a, b Example) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
}

func (t *tally) rule(result hook.Result) *Rule {
	for _, r := range t.report.Rules {
		if r.ID == result.Rule && r.strictness == result.Verdict {
			return r
		}
	}
	r := &Rule{ID: result.Rule, Verdict: result.Verdict.String(), Examples: []Example{}, strictness: result.Verdict}
	t.report.Rules = append(t.report.Rules, r)
	return r
}

func (t *tally) finish() *Report {
	r := &t.report
	r.Rules, r.Problems = append([]*Rule{}, r.Rules...), append([]string{}, r.Problems...) // [] in JSON, not null
	slices.SortFunc(r.Rules, func(a, b *Rule) int {
		return cmp.Or(cmp.Compare(b.strictness, a.strictness), cmp.Compare(b.Count, a.Count), cmp.Compare(a.ID, b.ID))
	})
	return r
}
