package ocm

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
)

// Certificates returns the distinct certificates of a PEM bundle. Anything
// else in it is an error, since the bundle goes into Git and to other clusters.
func Certificates(bundle []byte) ([]byte, error) {
	var out []byte
	blocks := 0
	for block, rest := pem.Decode(bundle); block != nil; block, rest = pem.Decode(rest) {
		blocks++
		if block.Type != "CERTIFICATE" {
			return nil, fmt.Errorf("block %d is a %q, not a certificate", blocks, block.Type)
		}
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			return nil, fmt.Errorf("block %d: %w", blocks, err)
		}
		if encoded := pem.EncodeToMemory(block); !bytes.Contains(out, encoded) {
			out = append(out, encoded...)
		}
	}
	switch {
	case blocks == 0:
		return nil, errors.New("it holds no PEM certificate")
	case blocks != bytes.Count(bundle, []byte("-----BEGIN")):
		return nil, errors.New("one of its PEM blocks is damaged")
	}
	return out, nil
}
