//! Small games of other shapes than one player with one body on one map, written on the public API alone.

mod accounts;
mod dungeons;
mod fair;
mod farm;
mod ferry;
mod migrations;
mod orders;
mod party;
mod replays;
mod saves;
mod searches;
mod shared_screen;
mod space;
mod spies;
mod squad;
