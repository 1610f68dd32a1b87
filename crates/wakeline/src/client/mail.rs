//! The client's messages and commands.

use super::Client;
use crate::{
    ActorId, Input, SendError, Wire,
    protocol::post::{MAX_MESSAGE_BYTES, Message},
    rules::Delivery,
    wire::{self, DecodeError, Value},
};

impl<I: Input> Client<I> {
    /// Sends a message to the rules' [`on_message`](crate::Rules::on_message). Unless its type is
    /// [unreliable](crate::Rules::unreliable_message) it arrives once and in order, across an outage too.
    ///
    /// # Panics
    /// Unless the rules register `M`.
    #[track_caller]
    pub fn send<M: Wire + 'static>(&mut self, message: &M) -> Result<(), SendError> {
        let (message_type, bytes, delivery) = self.rules.encode_message(message)?;
        self.send_bytes(message_type, bytes, delivery)
    }

    /// Gives a command of up to 512 bytes. It shows in the view from the next tick, and the server applies it exactly once.
    ///
    /// # Panics
    /// Unless the rules register `C` with [`Rules::command`](crate::Rules::command).
    #[track_caller]
    pub fn command<C: Wire + 'static>(&mut self, command: &C) -> Result<(), SendError> {
        self.link.commands.push(self.rules.encode_command(command)?)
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
        let edit = self.rules.plan_field_edit(&self.replica.world, actor, element, field, value);
        let bytes = wire::to_bytes(&edit.ok_or(SendError::Misfit)?);
        if bytes.len() > MAX_MESSAGE_BYTES {
            return Err(SendError::TooLarge);
        }
        self.send_bytes(self.rules.message_types().len(), bytes, Delivery::Reliable)
    }

    /// Takes the messages and effects of one type that have arrived, oldest first. Of all types together
    /// the last 4,096 are kept, up to 16 MiB.
    ///
    /// # Panics
    /// Unless the rules register `M` with [`Rules::message`](crate::Rules::message).
    #[track_caller]
    pub fn take_messages<M: Wire + 'static>(&mut self) -> Vec<M> {
        let taken = self.replica.mailbox.take(self.rules.message_type::<M>());
        taken.iter().filter_map(|bytes| wire::from_bytes(bytes).ok()).collect()
    }

    fn send_bytes(
        &mut self,
        message_type: usize,
        bytes: Vec<u8>,
        delivery: Delivery,
    ) -> Result<(), SendError> {
        let sealed = Message { message_type, tick: 0, bytes }.seal();
        match delivery {
            Delivery::Reliable => {
                self.post.send_reliably(sealed).then_some(()).ok_or(SendError::TooMany)?
            }
            Delivery::Unreliable => self.post.send_unreliably(sealed),
        }
        Ok(())
    }

    /// Moves what has come into the mailbox.
    pub(super) fn take_mail(&mut self) -> Result<(), DecodeError> {
        while let Some(message) = self.post.take_unreliable() {
            self.replica.mailbox.post(message.message_type, message.bytes);
        }
        while let Some(message) =
            self.early.take().map_or_else(|| self.post.take_reliable(), |early| Ok(Some(early)))?
        {
            if message.tick > self.replica.tick && !self.is_light {
                self.early = Some(message);
                break;
            }
            self.replica.mailbox.post(message.message_type, message.bytes);
        }
        Ok(())
    }
}
