//! Numbers a game's types of message and command, so that a type takes a few bits on the wire, and keeps their handlers.

use std::{
    any::{TypeId, type_name},
    slice,
    sync::Arc,
};

use super::Rules;
use crate::{
    ids::{MessageId, PlayerId},
    input::Input,
    limits::{MAX_COMMAND_BYTES, MAX_MESSAGE_BYTES, MAX_UNRELIABLE_BYTES},
    replication::message::{Command, Encoded, Reliability},
    simulation::{interact::Interact, outbox::SendError, referee::Referee},
    wire::{self, Schema, Wire},
};

type Handler<I> = Arc<dyn Fn(&mut Referee<I>, PlayerId, &[u8]) + Send + Sync>;
type CommandHandler<I> = Arc<dyn Fn(&mut Interact<'_, I>, PlayerId, &[u8]) + Send + Sync>;

#[derive(Clone)]
pub(crate) struct MessageType<I> {
    type_id: TypeId,
    pub(super) schema: Schema,
    pub(crate) reliability: Reliability,
    pub(crate) handlers: Vec<Handler<I>>,
    pub(crate) commands: Vec<CommandHandler<I>>,
}

impl<I: Input> Rules<I> {
    /// Registers a type of message, to send or to raise as an effect. One that is sent may have up to
    /// 1 MiB, and arrives once and in order.
    pub fn message<M: Wire + 'static>(mut self) -> Self {
        self.messages.register::<M>();
        self
    }

    /// Registers a type of message that is sent only once, and may have up to 900 bytes. It may be lost,
    /// but never waits for another, comes twice, or comes after a newer one.
    pub fn unreliable_message<M: Wire + 'static>(mut self) -> Self {
        self.messages.register::<M>().reliability = Reliability::Unreliable;
        self
    }

    /// Runs on the server for each `M` that a client [sends](crate::Client::send). It registers `M`
    /// unless that is done. A client can send anything, so check it.
    pub fn on_message<M: Wire + 'static, R>(
        mut self,
        handler: impl Fn(&mut Referee<I>, PlayerId, M) -> R + Send + Sync + 'static,
    ) -> Self {
        self.messages.register::<M>().handlers.push(Arc::new(move |world, player, bytes| {
            if let Ok(message) = wire::from_bytes(bytes) {
                handler(world, player, message);
            }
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
        self.messages.register::<C>().commands.push(Arc::new(move |world, player, bytes| {
            if let Ok(command) = wire::from_bytes(bytes) {
                apply(world, player, command);
            }
        }));
        self
    }
}

/// In the order in which the rules first name them.
#[derive(Clone, Default)]
pub(crate) struct MessageTypes<I>(Vec<MessageType<I>>);

impl<I> MessageTypes<I> {
    fn register<M: Wire + 'static>(&mut self) -> &mut MessageType<I> {
        let id = self.find::<M>().unwrap_or(MessageId(self.len()));
        if id.0 == self.len() {
            self.0.push(MessageType {
                type_id: TypeId::of::<M>(),
                schema: M::schema(),
                reliability: Reliability::Reliable,
                handlers: Vec::new(),
                commands: Vec::new(),
            });
        }
        &mut self.0[id.0]
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn iter(&self) -> slice::Iter<'_, MessageType<I>> {
        self.0.iter()
    }

    /// Gives nothing for a number that a client made up.
    pub(crate) fn get(&self, id: MessageId) -> Option<&MessageType<I>> {
        self.0.get(id.0)
    }

    /// An admin's edit goes as the type after the game's last.
    pub(crate) fn admin_edit(&self) -> MessageId {
        MessageId(self.len())
    }

    #[track_caller]
    pub(crate) fn id_of<M: 'static>(&self) -> MessageId {
        let Some(id) = self.find::<M>() else {
            panic!("`{}` is not in this game's rules: register it with `message`", type_name::<M>())
        };
        id
    }

    #[track_caller]
    pub(crate) fn encode<M: Wire + 'static>(&self, message: &M) -> Result<Encoded, SendError> {
        let message_type = self.id_of::<M>();
        let reliability = self.0[message_type.0].reliability;
        let limit = match reliability {
            Reliability::Reliable => MAX_MESSAGE_BYTES,
            Reliability::Unreliable => MAX_UNRELIABLE_BYTES,
        };
        Ok(Encoded { message_type, reliability, bytes: encode_within(message, limit)? })
    }

    #[track_caller]
    pub(crate) fn encode_command<C: Wire + 'static>(
        &self,
        command: &C,
    ) -> Result<Command, SendError> {
        let Some(id) = self.find::<C>().filter(|id| !self.0[id.0].commands.is_empty()) else {
            panic!(
                "`{}` is not a command in this game's rules: register it with `command`",
                type_name::<C>()
            )
        };
        Ok(Command::new(id, encode_within(command, MAX_COMMAND_BYTES)?))
    }

    fn find<M: 'static>(&self) -> Option<MessageId> {
        self.0.iter().position(|known| known.type_id == TypeId::of::<M>()).map(MessageId)
    }
}

pub(crate) fn encode_within(value: &impl Wire, limit_bytes: usize) -> Result<Vec<u8>, SendError> {
    let bytes = wire::to_bytes(value);
    if bytes.len() > limit_bytes {
        return Err(SendError::TooLarge);
    }
    Ok(bytes)
}
