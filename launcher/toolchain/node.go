package toolchain

import (
	_ "embed"
	"os"
	"strings"
)

//go:embed node-proxy.cjs
var nodeProxy []byte

// setUpNode leads Node and its package managers to the proxy.
func (s *setup) setUpNode() {
	if s.find("node") == "" {
		return
	}
	// A cafile in the system's or the project's settings would displace the run's certificate.
	delete(s.Env, "NPM_CONFIG_CAFILE")
	s.Env["npm_config_cafile"] = s.Web.Bundle()

	script := s.Dir + "/node-proxy.cjs"
	s.Go(func() error { return os.WriteFile(script, nodeProxy, 0o600) })
	s.Env["NODE_OPTIONS"] = strings.TrimSpace(s.Env["NODE_OPTIONS"] + ` --require "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(script) + `"`)
}
