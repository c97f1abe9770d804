package darwin

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"guard/presets"
)

// portListers print the machine's TCP sockets. From macOS 27 on, netstat prints none to an ordinary user.
var portListers = [][]string{
	{"/usr/sbin/netstat", "-an", "-p", "tcp"},
	{"/usr/bin/nettop", "-n", "-x", "-L", "1", "-m", "tcp", "-J", "state"},
}

// listeningPorts believes the first lister that shows the port known, and returns nil if none does.
func listeningPorts(listers [][]string, known presets.Port) []presets.Port {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	for _, argv := range listers {
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Env = []string{"LC_ALL=C"}
		out, err := cmd.Output()
		if ports := parseListeners(string(out)); err == nil && slices.Contains(ports, known) {
			return ports
		}
	}
	return nil
}

// parseListeners reads either lister's lines. In both, the first address is the local one, and ends in its port:
//
//	tcp4  0  0  127.0.0.1.5432  *.*  LISTEN
//	tcp4 127.0.0.1:5432<->*:*,Listen,
func parseListeners(table string) []presets.Port {
	var ports []presets.Port
	for line := range strings.Lines(strings.NewReplacer(",", " ", "<->", " ").Replace(strings.ToLower(table))) {
		fields := strings.Fields(line)
		local := slices.IndexFunc(fields, func(field string) bool { return strings.ContainsAny(field, ".:") })
		if local < 0 || !strings.HasPrefix(fields[0], "tcp") || !slices.Contains(fields, "listen") {
			continue
		}
		var port presets.Port
		if address := fields[local]; port.Set(address[strings.LastIndexAny(address, ".:")+1:]) == nil {
			ports = append(ports, port)
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// ownTerminals names the terminals that guard's standard descriptors are open on.
func ownTerminals() []string {
	names, _ := filepath.Glob("/dev/ttys[0-9]*") // the pattern is well formed
	return slices.DeleteFunc(names, func(name string) bool {
		device, err := os.Stat(name)
		return err != nil || !slices.ContainsFunc([]*os.File{os.Stdin, os.Stdout, os.Stderr}, func(f *os.File) bool {
			open, err := f.Stat()
			return err == nil && open.Mode()&os.ModeCharDevice != 0 && open.Sys().(*syscall.Stat_t).Rdev == device.Sys().(*syscall.Stat_t).Rdev
		})
	})
}
