package toolchain

import (
	"cmp"
	"crypto/sha256"
	"crypto/x509"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"strings"
)

// Every Node inside loads these first.
var (
	//go:embed node-proxy.cjs
	nodeProxy string
	//go:embed node-files.cjs
	nodeFiles string
	//go:embed node-browser.cjs
	nodeBrowser string
)

const pnpmSettings = "config/pnpm/rc"

// setUpNode leads Node and its package managers to the proxy, and to the project's cache.
func (s *setup) setUpNode() {
	if s.find("node") == "" {
		return
	}
	// As one of npm's variables, this would draw a warning from npm.
	store := s.inCache("pnpm-store")
	s.copies[pnpmSettings] = content{text: s.copies[pnpmSettings].text + "store-dir=" + store + "\n"}
	s.setDefault("pnpm_config_store_dir", store)

	copies, _ := json.Marshal(s.redirected) // strings always encode
	stores, _ := json.Marshal(map[string]string{"inside": store, "outside": s.pnpmStore()})
	script := s.Dir + "/node.cjs"
	s.Go(func() error {
		key, err := s.authorityKey()
		if err != nil {
			return err
		}
		return os.WriteFile(script, fmt.Appendf(nil, "%s\nconst copies = %s, stores = %s, authority = %q\n%s%s",
			nodeProxy, copies, stores, key, nodeFiles, nodeBrowser), 0o600)
	})
	s.Env["NODE_OPTIONS"] = strings.TrimSpace(s.Env["NODE_OPTIONS"] + ` --require "` + strings.ReplaceAll(strings.ReplaceAll(script, `\`, `\\`), `"`, `\"`) + `"`)
}

// authorityKey is the digest of the public key of the run's CA, as Chromium takes it.
func (s *setup) authorityKey() (string, error) {
	der, err := s.Web.Certificate()
	if err != nil {
		return "", err
	}
	ca, err := x509.ParseCertificate(der)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(ca.RawSubjectPublicKeyInfo)
	return base64.StdEncoding.EncodeToString(sum[:]), nil
}

// pnpmStore is where pnpm keeps packages outside.
func (s *setup) pnpmStore() string {
	home := cmp.Or(s.UserEnv["PNPM_HOME"], s.dir("XDG_DATA_HOME", pnpmParent)+"/pnpm")
	return s.expandHome(cmp.Or(s.UserEnv["npm_config_store_dir"], assigned(s.originals["config/.npmrc"], "store-dir"), assigned(s.originals[pnpmSettings], "store-dir"), home+"/store"))
}
