//! `snaptool undo`
