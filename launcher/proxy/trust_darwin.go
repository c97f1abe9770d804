package proxy

import "crypto/x509"

// systemRoots leaves verification to the system, which knows the keychain's certificates as well as the bundle's.
func systemRoots([]byte) *x509.CertPool {
	if pool, err := x509.SystemCertPool(); err == nil {
		return pool
	}
	return x509.NewCertPool()
}
