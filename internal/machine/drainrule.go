package machine

// DrainRule is what a Machine API says about the drain of one pod. The zero DrainRule evicts it as usual.
type DrainRule struct {
	// Source names the label or the object that the rule comes from.
	Source string
	// Skip leaves the pod on the node, where it ends with the VM.
	Skip bool
	// AwaitCompletion waits for the pod to end by itself, and never evicts it.
	AwaitCompletion bool
	// Order puts the pod after all those with a lower one.
	Order int32
}
