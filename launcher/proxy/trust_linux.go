package proxy

import "crypto/x509"

// systemRoots does without x509.SystemCertPool, which would read SSL_CERT_FILE now, when the command may have changed it.
func systemRoots(bundle []byte) *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(bundle)
	return pool
}
