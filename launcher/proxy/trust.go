package proxy

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"guard/launcher/run"
	"guard/presets"
)

// bundleVariables each name a file of all the certificates that some tool trusts.
var bundleVariables = [...]string{
	"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT", "CARGO_HTTP_CAINFO", "DENO_CERT",
	"AWS_CA_BUNDLE", "NIX_SSL_CERT_FILE", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE",
	"HEX_CACERTS_PATH", "CONDA_SSL_VERIFY",
}

// nodeVariable names a file of certificates that Node and Bun trust beside their own.
const nodeVariable = "NODE_EXTRA_CA_CERTS"

// systemBundles are where systems keep their certificates. The first that exists counts.
var systemBundles = [...]string{
	"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
	"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/cert.pem",
}

const maxFile = 16 << 20

// trust is the user's certificates in PEM form, as they were before the command could change any.
type trust struct {
	system []byte
	// own are those of the user's files that the system lacks. Clients parse each one, some at every connection.
	own []byte
	// node are those of nodeVariable, which may be the system's too, since Node does not read them.
	node []byte
}

// npmVariable makes npm trust one file and nothing else. It slows each connection, so it is set only to overrule another such file.
const npmVariable = "npm_config_cafile"

// npmCAFile returns the file that the user's environment or the machine's npmrc names so, or "".
func npmCAFile(r *run.Run) string {
	if file := cmp.Or(r.UserEnv[npmVariable], r.UserEnv[strings.ToUpper(npmVariable)]); file != "" {
		return file
	}
	// The npmrc of an installation of Node is in etc, beside its bin. Debian's is in /etc.
	for _, bin := range append(filepath.SplitList(r.UserEnv["PATH"]), "/bin") {
		npmrc := filepath.Join(bin, "../etc/npmrc")
		for line := range strings.Lines(string(readFile(npmrc))) {
			// Asking whether /tmp is private would mean waiting for the sandbox to start.
			if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "cafile" && !r.Policy.Tamperable(npmrc, false) {
				return strings.Trim(value, " \t\r\n\"'")
			}
		}
	}
	return ""
}

func readTrust(env presets.Env, npmFile string) (t trust) {
	var files []string
	for _, path := range systemBundles {
		if t.system = mapFile(path); t.system != nil {
			files = append(files, path)
			break
		}
	}
	add := func(path string) {
		if path != "" && !slices.Contains(files, path) {
			files = append(files, path)
			if data := readFile(path); !bytes.Equal(data, t.system) {
				t.own = append(t.own, certificatesIn(data)...)
			}
		}
	}
	for _, name := range append(bundleVariables[:], nodeVariable) {
		add(env[name])
	}
	add(npmFile)
	if t.system != nil && env[nodeVariable] == files[0] { // which is slow to filter, and holds no key
		t.node = t.system
	} else {
		t.node = certificatesIn(readFile(env[nodeVariable]))
	}
	for _, dir := range filepath.SplitList(env["SSL_CERT_DIR"]) {
		if len(files) > 0 && filepath.Clean(dir) == filepath.Dir(files[0]) {
			continue // the system's bundle, a file at a time
		}
		entries, _ := os.ReadDir(dir) // tools pass over a missing one too
		for _, entry := range entries {
			add(filepath.Join(dir, entry.Name()))
		}
	}
	t.own = withoutRepeats(t.own, t.system)
	return t
}

func withoutRepeats(certificates, known []byte) (rest []byte) {
	const end = "-----END CERTIFICATE-----\n"
	if len(certificates) == 0 {
		return nil
	}
	seen := map[string]bool{}
	for text := range strings.SplitAfterSeq(string(known), end) {
		seen[text[max(0, strings.Index(text, "-----BEGIN")):]] = true
	}
	for text := range strings.SplitAfterSeq(string(certificates), end) {
		if !seen[text] {
			rest, seen[text] = append(rest, text...), true
		}
	}
	return rest
}

// mapFile is readFile for the system's bundle, which is large, and is replaced whole rather than changed.
func mapFile(path string) []byte {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil
	}
	data, _ := syscall.Mmap(int(f.Fd()), 0, int(info.Size()), syscall.PROT_READ, syscall.MAP_PRIVATE) // nil for an empty file
	return data
}

// readFile returns nil for all but a regular file of a sane size.
func readFile(path string) []byte {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return nil
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(f, data); err != nil {
		return nil
	}
	return data
}

// certificatesIn leaves out all else, since a PEM file may hold a private key too.
func certificatesIn(data []byte) (certificates []byte) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	for {
		var block *pem.Block
		if block, data = pem.Decode(data); block == nil {
			return certificates
		} else if block.Type == "CERTIFICATE" {
			certificates = append(certificates, pem.EncodeToMemory(block)...)
		}
	}
}

// Trusted implements run.Web.
func (p *Proxy) Trusted() []byte { return slices.Concat(p.trust().system, []byte("\n"), p.trust().own) }

// Trust implements run.Web.
func (p *Proxy) Trust(path string) { p.more = append(p.more, path) }

// roots is what servers are verified against. It is called once.
func (p *Proxy) roots() *x509.CertPool {
	pool := p.system()
	pool.AppendCertsFromPEM(p.trust().own)
	for _, path := range p.more {
		pool.AppendCertsFromPEM(withoutRepeats(certificatesIn(readFile(path)), p.trust().system))
	}
	return pool
}

func (p *Proxy) writeBundles() error {
	go p.authority() //nolint:errcheck // made meanwhile; Certificate reports it
	t := p.trust()
	bundle, err := os.OpenFile(p.Bundle(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, systemErr := bundle.Write(t.system)
	wgetErr := os.WriteFile(p.wgetrc(), []byte("ca-certificate = "+p.Bundle()+"\n"), 0o600)
	der, caErr := p.Certificate()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	_, err = bundle.Write(slices.Concat([]byte("\n"), t.own, ca))
	return errors.Join(systemErr, wgetErr, caErr, err, bundle.Close(), os.WriteFile(p.additions(), slices.Concat(t.node, []byte("\n"), ca), 0o600))
}
