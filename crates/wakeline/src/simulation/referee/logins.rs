//! The calls by which a game's rules learn who a player is and how they are connected, and send them elsewhere.

use std::{any::Any, net::SocketAddr, time::Duration};

use super::Referee;
use crate::{
    ids::{PlayerId, PlayerKey},
    input::Input,
    limits::{MAX_ADDRESS_BYTES, MAX_GREETING_BYTES},
    replication::message::{Encoded, Redirect, Reliability},
    rules::messages::encode_within,
    simulation::outbox::{Recipients, SendError},
    wire::{self, Wire},
};

impl<I: Input> Referee<I> {
    /// The name that a player chose: at most 32 bytes of plain text. It is empty for one who has left.
    pub fn name(&self, player: PlayerId) -> &str {
        self.players.get(player).map_or("", |player| &player.login.name)
    }

    /// What a player's client gave to [`Client::set_greeting`](crate::Client::set_greeting), if that reads as an `M`.
    pub fn greeting<M: Wire>(&self, player: PlayerId) -> Option<M> {
        wire::from_bytes(&self.players.get(player)?.login.greeting).ok()
    }

    /// What a player's client gave to [`Client::set_key`](crate::Client::set_key). It is a secret: store only a hash of it.
    pub fn key(&self, player: PlayerId) -> Option<PlayerKey> {
        self.players.get(player)?.login.key
    }

    /// Whether a player has been silent for 3 seconds. They stay in the game for the server's [`grace`](crate::ServerConfig::grace).
    pub fn is_away(&self, player: PlayerId) -> bool {
        self.players.get(player).is_some_and(|player| player.is_away)
    }

    /// About how many bytes a second a player is sent, with all headers, if their link cannot carry more. It gives
    /// nothing while the link keeps up. The player's client reports it, so a cheat can claim any.
    pub fn link_limit(&self, player: PlayerId) -> Option<u32> {
        Some(self.players.get(player)?.link_limit?.get())
    }

    /// The lasting identity that the game [admitted](crate::Answer::admit) a player under. A guest has none.
    pub fn account(&self, player: PlayerId) -> Option<&str> {
        self.players.get(player)?.login.account.as_deref()
    }

    /// The data that the game [admitted](crate::Answer::admit) a player with, if that is a `T`. No save holds it.
    pub fn admission<T: Any>(&self, player: PlayerId) -> Option<&T> {
        self.players.get(player)?.login.data.as_ref()?.0.downcast_ref()
    }

    /// Where a player logged in from, if the host has [said](crate::Server::set_address). Behind a proxy it is the proxy.
    pub fn address(&self, player: PlayerId) -> Option<SocketAddr> {
        self.players.get(player)?.login.address
    }

    /// The least time that a frame has lately taken to reach a player and be acknowledged, from about a second after they
    /// joined. It includes the client's wait for its next packet, and a cheat can make it longer.
    pub fn round_trip(&self, player: PlayerId) -> Option<Duration> {
        Some(Duration::from_micros(self.players.get(player)?.round_trip?.get().into()))
    }

    /// Sends a player on to another server, where their client gives the `ticket` as its [greeting](crate::Applicant::greeting).
    /// They leave this game as if they were [kicked](Self::kick).
    ///
    /// `address` has up to 512 bytes, and for `wakeline-net` is an invite. The client can read the ticket, and a cheat can
    /// change it or use it again, so the next server must check it.
    pub fn redirect(
        &mut self,
        player: PlayerId,
        address: &str,
        ticket: &impl Wire,
    ) -> Result<(), SendError> {
        if address.len() > MAX_ADDRESS_BYTES {
            return Err(SendError::TooLarge);
        }
        let ticket = encode_within(ticket, MAX_GREETING_BYTES, &mut self.side_effects.warnings)?;
        let message = Encoded {
            message_type: self.rules.messages.redirect(),
            reliability: Reliability::Reliable,
            bytes: wire::to_bytes(&Redirect { address: address.into(), ticket }),
        };
        self.outbox.push(Recipients::One(player), message)?;
        self.kick(player, Redirect::REASON);
        Ok(())
    }
}
