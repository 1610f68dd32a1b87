//! The reasons for which a connection ends, in words that a game can show to its player.

use crate::{limits::MAX_REASON_BYTES, wire::Wire};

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
    /// The rules' [`admit`](crate::Rules::admit) hook did not let the player in, or the server
    /// [takes no newcomers](crate::Server::refuse_newcomers), for the reason given.
    #[error("{0}")]
    Refused(#[wire(max_len = MAX_REASON_BYTES)] String),
    /// Another client logged in with the same [`PlayerKey`](crate::PlayerKey), or as the same [account](crate::Answer::admit).
    #[error("the same player has joined from somewhere else")]
    Replaced,
    /// The client came back to a server that does not know it, as after a restart.
    #[error("the server has restarted, or has ended this login; join again")]
    Forgotten,
    /// Over 8 MiB of messages were waiting for the client.
    #[error("the connection is too slow for the server's messages")]
    Overwhelmed,
}
