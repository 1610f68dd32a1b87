//! Text for players to read: lines of chat, news, and the reasons for refusals.

use wakeline::{ActorId, PlayerId, Referee, Wire, plain_text};

use crate::actors::{boarding::captain_of, controls::Controls};

/// The longest line of chat, in bytes.
pub const MAX_CHAT_BYTES: usize = 160;

/// A line of chat.
#[derive(Wire, Clone, Debug, PartialEq, Eq)]
pub struct Chat {
    /// Who said it. The server's own lines have nobody.
    #[wire(max_len = 32)]
    pub name: Option<String>,
    /// Plain text.
    #[wire(max_len = MAX_CHAT_BYTES)]
    pub text: String,
    /// Whether only their crew hears it.
    pub is_for_crew: bool,
}

/// A headline for one player.
#[derive(Wire, Clone, Debug, PartialEq, Eq)]
pub struct News(#[wire(max_len = MAX_CHAT_BYTES)] pub String);

/// Why a request was refused.
#[derive(Wire, Clone, Debug, PartialEq, Eq)]
pub struct Notice(#[wire(max_len = 100)] pub String);

/// Says a line as the server. A full outbox costs only the line.
pub(crate) fn announce(world: &mut Referee<Controls>, text: &str) {
    _ = world.send_to_all(&Chat {
        name: None,
        text: plain_text(text, MAX_CHAT_BYTES),
        is_for_crew: false,
    });
}

/// Says a line as the server, to one player.
pub(crate) fn tell(world: &mut Referee<Controls>, player: PlayerId, text: &str) {
    _ = world.send_to(
        player,
        &Chat { name: None, text: plain_text(text, MAX_CHAT_BYTES), is_for_crew: false },
    );
}

/// Shows a headline to a boat's player, if it has one.
pub(crate) fn inform(world: &mut Referee<Controls>, boat: ActorId, text: &str) {
    if let Some(player) = captain_of(world, boat) {
        _ = world.send_to(player, &News(plain_text(text, MAX_CHAT_BYTES)));
    }
}

/// Tells a player why their request was refused. A full outbox costs only the explanation.
pub(crate) fn refuse(world: &mut Referee<Controls>, player: PlayerId, reason: &str) {
    _ = world.send_to(player, &Notice(reason.into()));
}
