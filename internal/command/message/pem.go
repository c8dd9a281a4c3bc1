package message

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"

	"github.com/go-jose/go-jose/v4"
	"k8s.io/client-go/util/keyutil"
)

const (
	minRSABits       = 2048
	fingerprintBytes = 8
)

// ParsePrivateKey reads a signing key in PEM. Its errors never quote the key.
func ParsePrivateKey(text []byte) (crypto.Signer, error) {
	parsed, err := keyutil.ParsePrivateKeyPEM(text)
	key, canSign := parsed.(crypto.Signer)
	switch {
	case err == nil && canSign:
		_, err := algorithmFor(key.Public())
		return key, err
	case bytes.Contains(text, []byte("ENCRYPTED")):
		return nil, errors.New("it has a passphrase; decrypt it with openssl pkey")
	case bytes.Contains(text, []byte("PUBLIC KEY")):
		return nil, errors.New("it is a public key; give the private one")
	default:
		return nil, errors.New("it is not a private key in PEM; save it as ASCII with no byte order mark, or make one with openssl genpkey -algorithm ed25519 -out FILE")
	}
}

func parsePublicKey(text []byte) (crypto.PublicKey, error) {
	if bytes.Contains(text, []byte("PRIVATE KEY")) {
		return nil, errors.New("it is a private key, which only the sender should have; give the output of openssl pkey -pubout")
	}
	block, rest := pem.Decode(text)
	if block == nil {
		return nil, errNotPublicKey
	}
	if next, _ := pem.Decode(rest); next != nil {
		return nil, errors.New("it holds several keys; give each an entry of its own")
	}
	key, err := x509.ParsePKIXPublicKey(block.Bytes)
	if err != nil {
		return nil, errNotPublicKey
	}
	_, err = algorithmFor(key)
	return key, err
}

var errNotPublicKey = errors.New("it is not a public key in PEM; write publicKey: | and then the lines that openssl pkey -pubout prints")

func algorithmFor(key crypto.PublicKey) (jose.SignatureAlgorithm, error) {
	switch key := key.(type) {
	case ed25519.PublicKey:
		return jose.EdDSA, nil
	case *ecdsa.PublicKey:
		switch key.Curve {
		case elliptic.P256():
			return jose.ES256, nil
		case elliptic.P384():
			return jose.ES384, nil
		}
	case *rsa.PublicKey:
		if key.N.BitLen() >= minRSABits {
			return jose.PS256, nil
		}
	}
	return "", errors.New("use an Ed25519 key, an ECDSA key on P-256 or P-384, or an RSA key of at least 2048 bits")
}

// Fingerprint names a key in the audit trail. It is the start of the SHA-256 of the public key's DER.
func Fingerprint(key crypto.PublicKey) string {
	der, _ := x509.MarshalPKIXPublicKey(key) // Every key that this package returns can be marshalled.
	sum := sha256.Sum256(der)
	return hex.EncodeToString(sum[:fingerprintBytes])
}
