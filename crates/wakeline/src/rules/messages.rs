//! The types of message and command that a game has.

use std::{
    any::{TypeId, type_name},
    sync::Arc,
};

use super::Rules;
use crate::{
    Input, Interact, PlayerId, Referee, SendError, Wire,
    protocol::{
        packet::{Command, MAX_COMMAND_BYTES},
        post::{MAX_MESSAGE_BYTES, MAX_UNRELIABLE_BYTES},
    },
    wire::{self, Schema},
};

type Handler<I> = Arc<dyn Fn(&mut Referee<I>, PlayerId, &[u8]) + Send + Sync>;
type CommandHandler<I> = Arc<dyn Fn(&mut Interact<'_, I>, PlayerId, &[u8]) + Send + Sync>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Delivery {
    Reliable,
    Unreliable,
}

#[derive(Clone)]
pub(crate) struct MessageType<I> {
    pub(super) type_id: TypeId,
    pub(super) schema: Schema,
    pub(crate) delivery: Delivery,
    pub(crate) handlers: Vec<Handler<I>>,
    pub(crate) commands: Vec<CommandHandler<I>>,
}

impl<I: Input> Rules<I> {
    /// Registers a type of message, to send or to raise as an effect. One that is sent may have up to
    /// 1 MiB, and arrives once and in order.
    pub fn message<M: Wire + 'static>(mut self) -> Self {
        self.entry::<M>();
        self
    }

    /// Registers a type of message that is sent only once, and may have up to 900 bytes. It may be lost,
    /// but never waits for another, comes twice, or comes after a newer one.
    pub fn unreliable_message<M: Wire + 'static>(mut self) -> Self {
        self.entry::<M>().delivery = Delivery::Unreliable;
        self
    }

    /// Runs on the server for each `M` that a client [sends](crate::Client::send). It registers `M`
    /// unless that is done. A client can send anything, so check it.
    pub fn on_message<M: Wire + 'static, R>(
        mut self,
        handler: impl Fn(&mut Referee<I>, PlayerId, M) -> R + Send + Sync + 'static,
    ) -> Self {
        self.entry::<M>().handlers.push(Arc::new(move |world, player, bytes| {
            _ = wire::from_bytes(bytes).map(|message| handler(world, player, message));
        }));
        self
    }

    /// Registers a command, such as to equip or to buy, which a client [gives](crate::Client::command).
    ///
    /// The server runs `apply` exactly once, as Interact begins in the tick in which the command was given,
    /// or in the next if it came late. The client predicts it until then. What it returns is ignored.
    pub fn command<C: Wire + 'static, R: 'static>(
        mut self,
        apply: fn(&mut Interact<'_, I>, PlayerId, C) -> R,
    ) -> Self {
        self.entry::<C>().commands.push(Arc::new(move |world, player, bytes| {
            _ = wire::from_bytes(bytes).map(|command| apply(world, player, command));
        }));
        self
    }

    fn entry<M: Wire + 'static>(&mut self) -> &mut MessageType<I> {
        let index = self.find_message::<M>().unwrap_or_else(|| {
            self.messages.push(MessageType {
                type_id: TypeId::of::<M>(),
                schema: M::schema(),
                delivery: Delivery::Reliable,
                handlers: Vec::new(),
                commands: Vec::new(),
            });
            self.messages.len() - 1
        });
        &mut self.messages[index]
    }
}

impl<I> Rules<I> {
    pub(crate) fn message_types(&self) -> &[MessageType<I>] {
        &self.messages
    }

    #[track_caller]
    pub(crate) fn message_type<M: 'static>(&self) -> usize {
        let Some(index) = self.find_message::<M>() else {
            panic!("`{}` is not in this game's rules: register it with `message`", type_name::<M>())
        };
        index
    }

    /// A message's type, its bytes, and how they go.
    #[track_caller]
    pub(crate) fn encode_message<M: Wire + 'static>(
        &self,
        message: &M,
    ) -> Result<(usize, Vec<u8>, Delivery), SendError> {
        let (message_type, bytes) = (self.message_type::<M>(), wire::to_bytes(message));
        let delivery = self.messages[message_type].delivery;
        let limit = match delivery {
            Delivery::Reliable => MAX_MESSAGE_BYTES,
            Delivery::Unreliable => MAX_UNRELIABLE_BYTES,
        };
        (bytes.len() <= limit).then_some((message_type, bytes, delivery)).ok_or(SendError::TooLarge)
    }

    #[track_caller]
    pub(crate) fn encode_command<C: Wire + 'static>(
        &self,
        command: &C,
    ) -> Result<Command, SendError> {
        let Some(index) =
            self.find_message::<C>().filter(|&index| !self.messages[index].commands.is_empty())
        else {
            panic!(
                "`{}` is not a command in this game's rules: register it with `command`",
                type_name::<C>()
            )
        };
        let bytes = Some(wire::to_bytes(command)).filter(|bytes| bytes.len() <= MAX_COMMAND_BYTES);
        Ok(Command { message_type: index as u8, bytes: bytes.ok_or(SendError::TooLarge)? })
    }

    fn find_message<M: 'static>(&self) -> Option<usize> {
        self.messages.iter().position(|known| known.type_id == TypeId::of::<M>())
    }
}
