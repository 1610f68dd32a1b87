//! The calls by which a game sends messages, commands and edits to the server, and takes what the server has sent.

use super::Client;
use crate::{
    input::Input,
    limits::MAX_MESSAGE_BYTES,
    replication::{
        inspect::FieldEdit,
        message::{Encoded, Reliability},
    },
    rules::messages::encode_within,
    simulation::outbox::SendError,
    wire::{self, Value, Wire},
    world::ActorId,
};

impl<I: Input> Client<I> {
    /// Sends a message to the rules' [`on_message`](crate::Rules::on_message). Unless its type is
    /// [unreliable](crate::Rules::unreliable_message) it arrives once and in order, across an outage too.
    ///
    /// # Panics
    /// Unless the rules register `M`.
    #[track_caller]
    pub fn send<M: Wire + 'static>(&mut self, message: &M) -> Result<(), SendError> {
        self.connection.send(self.rules.messages.encode(message)?)
    }

    /// Gives a command of up to 512 bytes. It shows in the view from the next tick, and the server applies it exactly once.
    ///
    /// # Panics
    /// Unless the rules register `C` with [`Rules::command`](crate::Rules::command).
    #[track_caller]
    pub fn command<C: Wire + 'static>(&mut self, command: &C) -> Result<(), SendError> {
        self.connection.uplink.command(self.rules.messages.encode_command(command)?)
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
        self.connection.send(Encoded {
            message_type: self.rules.messages.admin_edit(),
            reliability: Reliability::Reliable,
            bytes: encode_within(&edit.ok_or(SendError::Misfit)?, MAX_MESSAGE_BYTES)?,
        })
    }

    /// Takes the messages and effects of one type that have arrived, oldest first. Of all types together
    /// the last 4,096 are kept, up to 16 MiB.
    ///
    /// # Panics
    /// Unless the rules register `M` with [`Rules::message`](crate::Rules::message).
    #[track_caller]
    pub fn take_messages<M: Wire + 'static>(&mut self) -> Vec<M> {
        let taken = self.inbox.take(self.rules.messages.id_of::<M>());
        taken.iter().filter_map(|bytes| wire::from_bytes(bytes).ok()).collect()
    }
}
