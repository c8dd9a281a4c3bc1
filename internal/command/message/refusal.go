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

// Refusal says why a message or event is not run. It is final: delivering the message again would not help.
type Refusal struct {
	Reason Reason
	// Message says why in plain words. Any text from the sender in it has been validated or quoted.
	Message string
}

// Refuse returns a Refusal with a formatted message.
func Refuse(reason Reason, format string, args ...any) *Refusal {
	return &Refusal{Reason: reason, Message: fmt.Sprintf(format, args...)}
}
