package toolchain

import (
	"crypto/sha1" //nolint:gosec // the format's own checksum
	"encoding/binary"
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"guard/launcher/toolchain/scrub"
	"guard/presets"
)

// javaHome is user.home inside, below which Maven, Gradle and sbt keep their settings and caches.
const javaHome = "java"

// setUpJava tells every JVM of the proxy and its certificate, since Java reads none of the usual variables.
func (s *setup) setUpJava() {
	if s.UserEnv["JAVA_HOME"] == "" && s.find("java") == "" {
		return
	}
	store, proxy := s.Dir+"/truststore.jks", s.Web.Addr()
	port := strconv.Itoa(int(proxy.Port()))
	options := []string{
		"user.home=" + s.inCache(javaHome), "java.io.tmpdir=" + s.Env["TMPDIR"], "javax.net.ssl.trustStore=" + store,
		"http.proxyHost=" + proxy.Addr().String(), "http.proxyPort=" + port, "https.proxyHost=" + proxy.Addr().String(), "https.proxyPort=" + port,
		"aether.connector.http.useSystemProperties=true", // or Maven ignores those
	}
	// It holds what `mvn install` made of other projects, so it is used only where a preset opens it.
	if repository := s.Policy.Dirs.Home + "/.m2/repository"; s.Policy.Readable(repository) {
		options = append(options, "maven.repo.local.tail="+repository)
	}
	for i, option := range options {
		if options[i] = "-D" + option; strings.ContainsAny(option, " \t'\"") {
			options[i] = `"-D` + strings.ReplaceAll(option, `"`, `"'"'"`) + `"`
		}
	}
	s.Env["JAVA_TOOL_OPTIONS"] = strings.TrimSpace(s.Env["JAVA_TOOL_OPTIONS"] + " " + strings.Join(options, " "))

	// Only a listed host shows a certificate other than the run's. Without one, the rest can wait for `guard allow`.
	if s.Policy.Network == presets.NetworkOpen || slices.ContainsFunc(s.Policy.Hosts, func(l presets.Listed[string]) bool { return l.From != presets.FromAgentAPI }) {
		s.Go(func() error { return s.writeTrustStore(store, true) })
		return
	}
	s.Go(func() error { return s.writeTrustStore(store, false) })
	s.later(time.Second, func(func() bool) { _ = s.writeTrustStore(store, true) }) // the first one stays
}

// coverMavensOwnSettings hides the settings in Maven's installation if the user has put a login there, and offers a copy.
func (s *setup) coverMavensOwnSettings() {
	program := s.find("mvn")
	if program == "" {
		return
	}
	path := filepath.Join(presets.Real(program), "../../conf/settings.xml")
	text, _ := s.read(path)
	var live strings.Builder // as shipped, it has logins in its comments
	for text != "" {
		before, rest, _ := strings.Cut(text, "<!--")
		live.WriteString(strings.ToLower(before))
		_, text, _ = strings.Cut(rest, "-->")
	}
	if !slices.ContainsFunc([]string{"password", "passphrase", "token", "httpheaders", "@"}, func(word string) bool { return strings.Contains(live.String(), word) }) {
		return
	}
	const name = javaHome + "/maven.xml"
	s.copyFile(settings{sources: []string{path}, format: scrub.Maven, copy: name})
	s.Policy.Limit(path, presets.None, from)
	s.Env["MAVEN_ARGS"] = strings.TrimSpace(s.Env["MAVEN_ARGS"] + " -gs " + s.inCache(name))
}

func (s *setup) writeTrustStore(path string, whole bool) error {
	own, err := s.Web.Certificate()
	if err != nil {
		return err
	} else if !whole {
		return os.WriteFile(path, keyStore([][]byte{own}), 0o600)
	}
	if err := os.WriteFile(path+".new", keyStore(append(certificatesIn(s.Web.Trusted()), own)), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func certificatesIn(bundle []byte) (certificates [][]byte) {
	for block, rest := pem.Decode(bundle); block != nil; block, rest = pem.Decode(rest) {
		certificates = append(certificates, block.Bytes)
	}
	return certificates
}

// keyStore encodes trusted certificates in the JKS format, which every Java reads without a password.
func keyStore(certificates [][]byte) []byte {
	const magic, version, trusted = 0xfeedfeed, 2, 2
	number := binary.BigEndian.AppendUint32
	text := func(b []byte, s string) []byte { return append(binary.BigEndian.AppendUint16(b, uint16(len(s))), s...) }
	store := number(number(number(nil, magic), version), uint32(len(certificates)))
	for i, der := range certificates {
		store = text(number(store, trusted), strconv.Itoa(i))
		store = text(binary.BigEndian.AppendUint64(store, 0), "X.509") // after the time of its making
		store = append(number(store, uint32(len(der))), der...)
	}
	// With Java's usual password, in UTF-16, for a program that gives it.
	sum := sha1.Sum(slices.Concat([]byte("\x00c\x00h\x00a\x00n\x00g\x00e\x00i\x00tMighty Aphrodite"), store)) //nolint:gosec // as above
	return append(store, sum[:]...)
}
