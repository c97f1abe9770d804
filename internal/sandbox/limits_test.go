package sandbox

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestDocsHoldTheTableOfLimits(t *testing.T) {
	kinds := []Kind{Linux, LinuxNoNamespaces, LinuxNoBroker, MacOS}
	table := "| Promise | Limit |"
	for _, kind := range kinds {
		table += fmt.Sprintf(" %s |", kind)
	}
	table += "\n|---|---|" + strings.Repeat(":-:|", len(kinds)) + "\n"
	for _, limit := range Limits() {
		table += fmt.Sprintf("| %d | %s |", limit.Promise, limit.Text)
		for _, kind := range kinds {
			table += map[bool]string{true: " ● |", false: " |"}[slices.Contains(limit.Hosts, kind)]
		}
		table += "\n"
	}
	page, err := os.ReadFile("../../docs/security.md")
	if err != nil || !strings.Contains(string(page), table+"\n") {
		t.Errorf("docs/security.md should hold this table (%v):\n%s", err, table)
	}
}
