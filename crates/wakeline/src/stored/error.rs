//! Why a save or a replay could not be made or opened, in sentences that say what to do.

use crate::wire::DecodeError;

/// Why a [save](crate::Save) or a [replay](crate::Replay) could not be made or opened. Nothing has changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// It does not begin as the sort of file that is named does.
    #[error("this is not {0}")]
    Foreign(&'static str),
    /// It has this version of its format, which only a later release reads.
    #[error("it is in version {0} of its format, and needs a newer build")]
    Newer(u16),
    /// A checksum fails, a part is missing, or the contents make no sense.
    #[error("it is damaged, or has been cut short")]
    Damaged,
    /// It is over one of the limits for its size.
    #[error(
        "it is too large: a world may take 256 MiB unpacked and have 4,194,304 actors and 65,536 players, and a replay may take 2 GiB"
    )]
    TooLarge,
    /// It is of another game or a later version of this one, or is a replay under any other rules.
    #[error("it was made under other rules: {0}")]
    OtherRules(String),
    /// It holds what these rules have no place for. Each text names one such thing.
    #[error("it holds what these rules have no place for: {}. Say what becomes of each with `Rules::renamed`, `retired` or `migrate`", .0.join("; "))]
    Unreadable(Vec<String>),
    /// A reset, a command or an edit to the ground has been asked for, and has yet to happen.
    #[error(
        "a reset, a command or an edit to the ground is waiting: save again after the next tick"
    )]
    Busy,
    /// The player is not in the game.
    #[error("there is no such player")]
    NoPlayer,
    /// The rules have a mistake. This is the text of its [`RulesError`](crate::RulesError).
    #[error("{0}")]
    BadRules(String),
}

pub(crate) fn damaged(_: DecodeError) -> FileError {
    FileError::Damaged
}
