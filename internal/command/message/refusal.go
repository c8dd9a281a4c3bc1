package message

import "fmt"

// Reason is a stable name for why a message or event is not run.
type Reason string

// The reasons.
const (
	Oversized    Reason = "Oversized"
	Unsigned     Reason = "Unsigned"
	BadSignature Reason = "BadSignature"
	Malformed    Reason = "Malformed"
	WrongActor   Reason = "WrongActor"
	WrongCluster Reason = "WrongCluster"
	Expired      Reason = "Expired"
	TooLongLived Reason = "TooLongLived"
	Replayed     Reason = "Replayed"
	Forbidden    Reason = "Forbidden"
	Unstorable   Reason = "Unstorable"
)

// Refusal is a final no: another delivery would get the same.
type Refusal struct {
	Reason Reason
	// Message says why in plain words. What it has of the sender's text is checked or quoted.
	Message string
}

// Refuse returns a Refusal with a formatted message.
func Refuse(reason Reason, format string, args ...any) *Refusal {
	return &Refusal{Reason: reason, Message: fmt.Sprintf(format, args...)}
}
