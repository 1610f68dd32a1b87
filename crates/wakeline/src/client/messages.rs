//! The calls by which a game sends messages, commands and edits to the server, and takes what the server has sent.

use std::any::type_name;

use super::{Client, connection::commands::Draft, inbox::Topic, notes::ClientNote};
use crate::{
    input::Input,
    limits::{MAX_MESSAGE_BYTES, MAX_REASON_BYTES},
    protocol::{channel::Message, disconnect::Disconnect},
    replication::{
        inspect::FieldEdit,
        message::{Encoded, Refused, Reliability},
    },
    rules::messages::encode_within,
    simulation::outbox::SendError,
    text::plain_text,
    warning::Trap,
    wire::{self, BitWriter, Value, Wire},
    world::ActorId,
};

/// A command that the server did not apply. See [`Client::take_refusals`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal<C> {
    /// The command, as the server got it.
    pub command: C,
    /// What the rules gave to [`Interact::refuse`](crate::Interact::refuse), or "the world was reset".
    pub reason: String,
}

impl<I: Input> Client<I> {
    /// Sends a message to the rules' [`on_message`](crate::Rules::on_message). Unless its type is
    /// [unreliable](crate::Rules::unreliable_message) it arrives once and in order, across an outage too.
    ///
    /// # Panics
    /// Unless the rules register `M`.
    #[track_caller]
    pub fn send<M: Wire + 'static>(&mut self, message: &M) -> Result<(), SendError> {
        let encoded = self.rules.messages.encode(message, &mut self.warnings)?;
        let (name, known) = (type_name::<M>(), self.rules.messages.get(encoded.message_type));
        if known.is_some_and(|known| known.handlers.is_empty() && !known.commands.is_empty()) {
            self.warnings.warn(Trap::CommandSent(name), || {
                format!("a `{name}` was sent as a message, which nothing handles: give it to `Client::command`")
            });
        }
        if self.guesses.actors.has_any_made() && names_provisional_actor(message) {
            self.warnings.warn(Trap::ProvisionalSent(name), || {
                format!("a `{name}` names a provisional actor, which the server does not know: make it a command")
            });
        }
        self.send_encoded(encoded)
    }

    /// How many of the reliable messages that were sent are not known to have reached the server. They are the last
    /// ones. To be sure of them all, wait for zero before you [leave](Self::leave). Once the connection has ended,
    /// these are the ones that may be lost, unless the player was kicked: the server then handles no more of any.
    pub fn unacknowledged_messages(&self) -> usize {
        self.connection.unacknowledged_messages()
    }

    /// Gives a command of up to 512 bytes. It shows in the view from the next tick, and the server applies it exactly once.
    /// If it names a [provisional](crate::NetId::is_provisional) actor, it goes once that has its real id.
    ///
    /// # Panics
    /// Unless the rules register `C` with [`Rules::command`](crate::Rules::command).
    #[track_caller]
    pub fn command<C: Wire + 'static>(&mut self, command: &C) -> Result<(), SendError> {
        let standing = self.replica.standing();
        let resets = standing.player.map(|_| standing.resets);
        let command = self.rules.messages.encode_command(command, resets, &mut self.warnings)?;
        let draft = Draft::of::<C>(command, self.presentation.moment());
        self.connection.uplink.command(draft, |actor| self.guesses.actors.is_pending(actor))
    }

    /// Takes the commands of one type that the server has refused, oldest first. The view has already dropped what
    /// was predicted of them.
    ///
    /// # Panics
    /// Unless the rules register `C` with [`Rules::command`](crate::Rules::command).
    #[track_caller]
    pub fn take_refusals<C: Wire + 'static>(&mut self) -> Vec<Refusal<C>> {
        let refusal = |bytes: Vec<u8>| {
            let Refused { command, reason } = wire::from_bytes(&bytes).ok()?;
            let reason = plain_text(&reason, MAX_REASON_BYTES);
            Some(Refusal { command: wire::from_bytes(&command.bytes).ok()?, reason })
        };
        self.take(Topic::Refusals(self.rules.messages.command_id::<C>()))
            .filter_map(refusal)
            .collect()
    }

    /// Asks the server to set an [inspected](Self::inspect) element, or one field of it if it is a
    /// struct, and to wake the actor. The server ignores anyone but an admin.
    pub fn edit(
        &mut self,
        actor: ActorId,
        element: &str,
        field: Option<usize>,
        value: &Value,
    ) -> Result<(), SendError> {
        let edit =
            FieldEdit::new(&self.rules.kinds, self.replica.world(), actor, element, field, value);
        let bytes =
            encode_within(&edit.ok_or(SendError::Misfit)?, MAX_MESSAGE_BYTES, &mut self.warnings)?;
        self.send_encoded(Encoded {
            message_type: self.rules.messages.library(),
            reliability: Reliability::Reliable,
            bytes,
        })
    }

    /// Takes the messages and effects of one type that have arrived, oldest first. Of effects and unreliable
    /// messages the last 4,096 are kept. Once 4,096 reliable messages or 16 MiB wait, the server keeps the rest,
    /// unless some are of a type that the game has not asked for in 10 seconds. Those are dropped, with a warning.
    ///
    /// # Panics
    /// Unless the rules register `M` with [`Rules::message`](crate::Rules::message).
    #[track_caller]
    pub fn take_messages<M: Wire + 'static>(&mut self) -> Vec<M> {
        let taken = self.take(Topic::Messages(self.rules.messages.id_of::<M>()));
        taken.filter_map(|bytes| wire::from_bytes(&bytes).ok()).collect()
    }

    /// Moves the messages whose ticks are confirmed from the connection to the inbox, as far as that has room.
    pub(super) fn fetch_messages(&mut self) {
        let Self { rules, connection, inbox, warnings, replica, redirect, recorder, .. } = self;
        let mut record = |message_type, bytes: &[u8]| {
            if let Some(recorder) = recorder {
                recorder.note_message(message_type, bytes);
            }
        };
        while let Some(message) = connection.take_unreliable() {
            replica.ledger.count_message(message.message_type, &message.bytes);
            record(message.message_type, &message.bytes);
            inbox.push_expendable(message.message_type, message.bytes);
        }
        let mut dropped = |topic| {
            if let Topic::Messages(id) = topic
                && let Some(name) = rules.messages.get(id).map(|known| known.rust_name)
            {
                warnings.warn(Trap::NeverTaken(name), || {
                    format!("messages of the type `{name}` were dropped, because nothing takes them: call `take_messages`")
                });
            }
        };
        let tick = if self.is_light { u64::MAX } else { replica.tick() };
        while inbox.make_room(&mut dropped) {
            let Message { message_type, bytes, .. } = match connection.take_reliable(tick) {
                Ok(Some(message)) => message,
                Ok(None) => return,
                Err(_) => return connection.end(Disconnect::Unreadable),
            };
            replica.ledger.count_message(message_type, &bytes);
            inbox.probe.note(|| ClientNote::Received(bytes.clone()));
            if message_type == rules.messages.redirect() {
                *redirect = wire::from_bytes(&bytes).ok();
            } else if message_type != rules.messages.library() {
                record(message_type, &bytes);
                inbox.push_reliable(Topic::Messages(message_type), bytes);
            } else if let Ok(Refused { command, .. }) = wire::from_bytes(&bytes) {
                inbox.push_reliable(Topic::Refusals(command.message_type()), bytes);
            }
        }
    }

    fn take(&mut self, topic: Topic) -> impl Iterator<Item = Vec<u8>> + use<I> {
        let taken = self.inbox.take(topic);
        self.fetch_messages();
        taken.into_iter()
    }

    fn send_encoded(&mut self, encoded: Encoded) -> Result<(), SendError> {
        let is_noted = self.inbox.probe.is_on()
            && self.rules.messages.is_reliably_handled(encoded.message_type);
        let noted = is_noted.then(|| encoded.bytes.clone());
        self.connection.send(encoded)?;
        if let Some(bytes) = noted {
            self.inbox.probe.note(|| ClientNote::Sent(bytes));
        }
        Ok(())
    }
}

fn names_provisional_actor(message: &impl Wire) -> bool {
    let mut writer = BitWriter::new();
    writer.renames = Some(Box::default());
    message.encode(&mut writer);
    writer.renames.is_some_and(|renames| !renames.unknown.is_empty())
}
