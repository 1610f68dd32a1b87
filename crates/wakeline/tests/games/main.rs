//! Small games of other shapes than one player with one body on one map, written on the public API alone.

mod dungeons;
mod fair;
mod ferry;
mod orders;
mod party;
mod searches;
mod shared_screen;
mod space;
mod spies;
mod squad;
