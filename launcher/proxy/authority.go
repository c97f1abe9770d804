package proxy

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"sync"
	"time"
)

// maxLeaves bounds the certificates kept, since the sandbox chooses the names.
const maxLeaves = 1024

// authority is the run's CA. Its key exists only in this process's memory.
type authority struct {
	der []byte
	key *ecdsa.PrivateKey

	mu      sync.Mutex
	cert    *x509.Certificate
	leafKey *ecdsa.PrivateKey
	leaves  map[string]*tls.Certificate
}

func newAuthority() (*authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	// Strict clients such as Python 3.13 want the key usage, and the key identifiers that x509 adds.
	template := newTemplate("guard run " + rand.Text()[:8])
	template.IsCA, template.MaxPathLenZero, template.KeyUsage = true, true, x509.KeyUsageCertSign|x509.KeyUsageCRLSign
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return &authority{der: der, key: key}, err
}

func newTemplate(name string) *x509.Certificate {
	now := time.Now().UTC() // local time would cost the launch a file
	return &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, BasicConstraintsValid: true,
		NotBefore: now.AddDate(0, 0, -1), NotAfter: now.AddDate(1, 0, 0),
	}
}

// leaf returns a certificate for one host.
func (a *authority) leaf(host string) (cert *tls.Certificate, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if cert = a.leaves[host]; cert != nil {
		return cert, nil
	}
	if a.leaves == nil || len(a.leaves) == maxLeaves {
		if a.cert, err = x509.ParseCertificate(a.der); err != nil {
			return nil, err
		}
		if a.leafKey, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
			return nil, err
		}
		a.leaves = map[string]*tls.Certificate{}
	}
	template := newTemplate("guard proxy")
	template.KeyUsage, template.ExtKeyUsage = x509.KeyUsageDigitalSignature, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{host}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, a.cert, a.leafKey.Public(), a.key)
	if err != nil {
		return nil, err
	}
	a.leaves[host] = &tls.Certificate{Certificate: [][]byte{der, a.der}, PrivateKey: a.leafKey}
	return a.leaves[host], nil
}
