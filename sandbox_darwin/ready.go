package darwin

// Ready has nothing to wait for.
func (b *box) Ready() error { return nil }
