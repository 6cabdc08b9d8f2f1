//! Restores a state of Nomad's on a throwaway server, and measures that.
