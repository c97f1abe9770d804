// Package keychain reads and writes a password in the macOS keychain, through /usr/bin/security.
//
// Claude Code stores its login with that program, so the keychain shows it the item without asking
// the user. A secret is never an argument, which any process can read, nor part of an error.
package keychain

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"os/user"
	"strings"
	"time"

	"guard/internal/hint"
	"guard/presets"
)

const (
	// maxLine is the longest command that `security -i` reads. It would store the first part of a longer one.
	maxLine = 4095
	// notFound is its exit status for a missing item.
	notFound = 44
	// patience leaves the user time to unlock the keychain.
	patience = 2 * time.Minute
)

var program = "/usr/bin/security"

// Item is one password.
type Item struct{ Service, Account string }

// Claude is the item that holds Claude Code's login, given the user's environment.
func Claude(env presets.Env) Item {
	item := Item{Service: "Claude Code-credentials", Account: env["USER"]}
	dir, set := env["CLAUDE_SECURESTORAGE_CONFIG_DIR"]
	if !set {
		dir = env["CLAUDE_CONFIG_DIR"]
	}
	if dir != "" {
		sum := sha256.Sum256([]byte(dir))
		item.Service += "-" + hex.EncodeToString(sum[:4])
	}
	if me, err := user.Current(); item.Account == "" && err == nil {
		item.Account = me.Username
	}
	if item.Account == "" || strings.Trim(strings.ToLower(item.Account), "abcdefghijklmnopqrstuvwxyz0123456789._-") != "" {
		item.Account = "claude-code-user"
	}
	return item
}

// Read returns the password, or fs.ErrNotExist. The program prints one that is not plain ASCII
// in hex, with no mark, so this does not suit a password of hex digits alone.
func (it Item) Read() ([]byte, error) {
	out, err := it.security("", "find-generic-password", "-s", it.Service, "-a", it.Account, "-w")
	out = bytes.TrimSuffix(out, []byte("\n"))
	if decoded, notHex := hex.AppendDecode(nil, out); notHex == nil {
		out = decoded
	}
	return out, err
}

// Write creates or replaces the password. One that is too long leaves the item as it was.
func (it Item) Write(secret []byte) error {
	if !plain(it.Service + it.Account) {
		return fmt.Errorf("the keychain item %q of %q has a name that cannot be quoted", it.Service, it.Account)
	}
	command := "add-generic-password -U -s " + quote(it.Service) + " -a " + quote(it.Account)
	line := command + " -X " + hex.EncodeToString(secret)
	if len(line) > maxLine && plain(string(secret)) {
		line = command + " -w " + quote(string(secret)) // half the length
	}
	if len(line) > maxLine {
		return fmt.Errorf("the keychain item %q is %d bytes, which is more than %s takes safely", it.Service, len(secret), program)
	}
	if _, err := it.security(line+"\n", "-i"); err != nil {
		return err
	}
	// With -i, its exit status does not tell of every failure.
	stored, err := it.Read()
	if err == nil && !bytes.Equal(stored, secret) {
		err = fmt.Errorf("the keychain did not store the item %q", it.Service)
	}
	return err
}

func plain(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}

func quote(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'"
}

// security drops what the program says of a failure, since that repeats its input.
func (it Item) security(input string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var out bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdin, cmd.Stdout = strings.NewReader(input), &out
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == notFound {
		return nil, fmt.Errorf("keychain item %q: %w", it.Service, fs.ErrNotExist)
	} else if err != nil {
		return nil, hint.Errorf("If the keychain is locked, run `security unlock-keychain`.", "keychain item %q: %w", it.Service, err)
	}
	return out.Bytes(), nil
}
