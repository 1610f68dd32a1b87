//! What the server and its clients say to each other. `docs/protocol.md` describes the bits.

pub(crate) mod frame;
pub(crate) mod packet;
pub(crate) mod post;
pub(crate) mod segments;
pub(crate) mod table;

use std::{fmt, time::Duration};

use crate::{NetId, Wire, grid::Cell};

/// Rises whenever the bits change.
pub(crate) const VERSION: u32 = 1;
/// Either end gives up on a login that takes longer.
pub(crate) const JOIN_TIMEOUT: Duration = Duration::from_secs(15);
/// The most segments, and bytes, that can wait for an acknowledgement.
pub(crate) const WINDOW_SEGMENTS: usize = 4096;
pub(crate) const WINDOW_BYTES: usize = 2 << 20;
/// The size of datagram that every carrier must take.
pub const MIN_DATAGRAM_BYTES: usize = 1000;

pub(crate) const MAX_REASON_BYTES: usize = 300;

/// Why a connection ended. It displays as a sentence for the player.
#[derive(Wire, Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Disconnect {
    /// The two builds' rules differ, in what the text names.
    #[error(
        "the server runs a different build of the game, which differs in {0}; update both to the same one"
    )]
    DifferentBuild(#[wire(max_len = MAX_REASON_BYTES)] String),
    /// The server has as many players as it takes.
    #[error("the server is full")]
    Full,
    /// Nothing was heard for the server's [`grace`](crate::ServerConfig::grace), or for 15 seconds while joining.
    #[error("the connection timed out")]
    TimedOut,
    /// The server stopped.
    #[error("the server shut down")]
    ShutDown,
    /// The player chose to leave.
    #[error("the player left")]
    Left,
    /// The other end sent a frame or a message that could not be read.
    #[error("the other end sent something that this build cannot read")]
    Unreadable,
    /// The game's rules put the player out, for the reason given.
    #[error("{0}")]
    Kicked(#[wire(max_len = MAX_REASON_BYTES)] String),
    /// The rules' [`admit`](crate::Rules::admit) hook did not let the player in, for the reason given.
    #[error("{0}")]
    Refused(#[wire(max_len = MAX_REASON_BYTES)] String),
    /// Another client logged in with the same [`PlayerKey`].
    #[error("the same player has joined from somewhere else")]
    Replaced,
    /// The client came back to a server that does not know it, as after a restart.
    #[error("the server no longer has this player; join again")]
    Forgotten,
    /// Over 8 MiB of messages were waiting for the client.
    #[error("the connection is too slow for the server's messages")]
    Overwhelmed,
}

/// A secret by which a server knows a player again. Make it from a secure source of random bytes.
#[derive(Wire, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PlayerKey(pub [u8; 16]);

impl fmt::Debug for PlayerKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("PlayerKey(..)")
    }
}

/// Where a client's copy of an actor differed from the server's.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mismatch {
    /// The actor. The globals and the ground count as the one with id 1.
    pub actor: NetId,
    /// The name of the element's type.
    pub element: String,
    /// The first field that differed. It is empty for an element that has no fields.
    pub field: &'static str,
}

impl Mismatch {
    pub(crate) fn of_ground(Cell { x, y }: Cell) -> Self {
        Self {
            actor: NetId::GLOBALS,
            element: format!("the ground at chunk ({x}, {y})"),
            field: "",
        }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dot = if self.field.is_empty() { "" } else { "." };
        write!(f, "actor {:?}, {}{dot}{}", self.actor, self.element, self.field)
    }
}

/// A peer's text, cut to `max_bytes`, without the characters that steer a terminal or reorder a line.
pub fn plain_text(text: &str, max_bytes: usize) -> String {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let plain: String = text.chars().filter(|&c| !steers(c)).collect();
    let plain = plain.trim_start();
    plain[..plain.floor_char_boundary(max_bytes)].trim_end().to_owned()
}

/// The low `BITS` bits of a counter that never wraps in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Low<const BITS: u32>(u64);

impl<const BITS: u32> Low<BITS> {
    pub(crate) fn of(counter: u64) -> Self {
        Self(counter % (1 << BITS))
    }

    /// The counter with these low bits that is nearest to `guess`.
    pub(crate) fn near(self, guess: u64) -> u64 {
        let unused = 64 - BITS;
        guess.saturating_add_signed((self.0.wrapping_sub(guess) << unused) as i64 >> unused)
    }
}

impl<const BITS: u32> Wire for Low<BITS> {
    fn encode(&self, writer: &mut crate::wire::BitWriter) {
        writer.write_bits(self.0, BITS);
    }

    fn decode(reader: &mut crate::wire::BitReader<'_>) -> Result<Self, crate::wire::DecodeError> {
        reader.read_bits(BITS).map(Self)
    }

    fn schema() -> crate::wire::Schema {
        crate::wire::Schema::Range { min: 0, max: (1 << BITS) - 1 }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_counter_is_recovered_across_a_wrap(guess in 2048_u64..1 << 50, lead in -2048_i64..2048) {
            let counter = guess.saturating_add_signed(lead);
            prop_assert_eq!(Low::<12>::of(counter).near(guess), counter);
        }
    }

    #[test]
    fn text_from_a_peer_cannot_steer_a_terminal() {
        assert_eq!(plain_text(" A\u{1b}[2Jda\n\u{202e} ", 32), "A[2Jda");
        assert_eq!(plain_text("ééé", 5), "éé");
    }
}
