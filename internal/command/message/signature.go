package message

import (
	"bytes"
	"crypto"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-jose/go-jose/v4"
)

// accepted lists only asymmetric algorithms, so that the hub never holds a key that can sign.
var accepted = []jose.SignatureAlgorithm{jose.EdDSA, jose.ES256, jose.ES384, jose.RS256, jose.PS256}

// Sign validates a message and returns it as a compact JWS.
func Sign(m *Message, key crypto.Signer) ([]byte, error) {
	algorithm, err := algorithmFor(key.Public())
	if err := errors.Join(err, m.Validate()); err != nil {
		return nil, err
	}
	payload, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: key}, nil)
	if err != nil {
		return nil, fmt.Errorf("preparing to sign: %w", err)
	}
	signed, err := signer.Sign(payload)
	if err != nil {
		return nil, fmt.Errorf("signing: %w", err)
	}
	compact, err := signed.CompactSerialize()
	return []byte(compact), err
}

// Open verifies and parses a signed message. The caller still has to check its expiry, its
// cluster ID and each event. With a refusal, Open also returns the key and the message
// if it got that far, so that the audit trail can name them.
func (r Keyring) Open(data []byte) (*Key, *Message, *Refusal) {
	key, payload, refusal := r.verify(data)
	if refusal != nil {
		return nil, nil, refusal
	}
	m, err := Parse(payload)
	switch {
	case err != nil:
		return key, nil, Refuse(Malformed, "The message is malformed: %v", err)
	case m.Actor != key.Actor:
		return key, m, Refuse(WrongActor, "The message names the actor %s, but is signed with a key of %s", m.Actor, key.Actor)
	default:
		return key, m, nil
	}
}

// verify tries every key, so that senders and the hub need not agree on key IDs.
func (r Keyring) verify(data []byte) (*Key, []byte, *Refusal) {
	if len(data) > MaxBytes {
		return nil, nil, Refuse(Oversized, "The message has %d bytes, and the limit is %d", len(data), MaxBytes)
	}
	signed, err := jose.ParseSignedCompact(string(bytes.TrimSpace(data)), accepted)
	if err != nil {
		return nil, nil, Refuse(Unsigned, "The message is not a JWS in compact form that is signed with one of %v", accepted)
	}
	for i := range r {
		if payload, err := signed.Verify(r[i].public); err == nil {
			return &r[i], payload, nil
		}
	}
	return nil, nil, Refuse(BadSignature, "The message was changed after it was signed, or its key is not among the hub's")
}
