package delivery

// WatchStarted is closed once every change of a work wakes its cluster's streams.
func (s *Service) WatchStarted() <-chan struct{} { return s.watch.started() }
