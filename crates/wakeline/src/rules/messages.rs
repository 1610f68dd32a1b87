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
    warning::{Trap, Warnings},
    wire::{self, BitReader, Schema, Value, Wire},
};

type Handler<I> = Arc<dyn Fn(&mut Referee<I>, PlayerId, &[u8]) + Send + Sync>;
type CommandHandler<I> = Arc<dyn Fn(&mut Interact<'_, I>, PlayerId, &[u8]) + Send + Sync>;

#[derive(Clone)]
pub(crate) struct MessageType<I> {
    type_id: TypeId,
    pub(crate) rust_name: &'static str,
    pub(crate) schema: Schema,
    pub(crate) reliability: Reliability,
    /// What the game has lowered the largest to, in bytes.
    pub(super) limit: Option<usize>,
    pub(crate) handlers: Vec<Handler<I>>,
    pub(crate) commands: Vec<CommandHandler<I>>,
}

impl<I> MessageType<I> {
    fn max_bytes(&self) -> usize {
        let most = match self.reliability {
            Reliability::Reliable => MAX_MESSAGE_BYTES,
            Reliability::Unreliable => MAX_UNRELIABLE_BYTES,
        };
        self.limit.map_or(most, |limit| limit.min(most))
    }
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

    /// Lowers the largest `M`, as a message or a command, to so many bytes. It registers `M` unless that is done.
    ///
    /// A larger one is refused where it is sent. If a client sends one all the same, the server drops it as it
    /// arrives, so no client can make the server hold more than this of an `M`.
    pub fn message_limit<M: Wire + 'static>(mut self, bytes: usize) -> Self {
        self.messages.register::<M>().limit = Some(bytes);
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
    /// or in the next if it came late. The client predicts it until then. What it returns is ignored:
    /// to tell the player no, call [`Interact::refuse`].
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
                rust_name: type_name::<M>(),
                schema: M::schema(),
                reliability: Reliability::Reliable,
                limit: None,
                handlers: Vec::new(),
                commands: Vec::new(),
            });
        }
        &mut self.0[id.0]
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn iter(&self) -> slice::Iter<'_, MessageType<I>> {
        self.0.iter()
    }

    /// Gives nothing for a number that a client made up.
    pub(crate) fn get(&self, id: MessageId) -> Option<&MessageType<I>> {
        self.0.get(id.0)
    }

    /// Whether a server has any use for a message of a type and a size.
    pub(crate) fn is_handled(&self, id: MessageId, bytes: usize, is_admin: bool) -> bool {
        match self.get(id) {
            Some(known) => !known.handlers.is_empty() && bytes <= known.max_bytes(),
            None => id == self.library() && is_admin,
        }
    }

    /// Whether the rules get every message of a type that any client sends.
    pub(crate) fn is_reliably_handled(&self, id: MessageId) -> bool {
        self.get(id).is_some_and(|known| {
            known.reliability == Reliability::Reliable && !known.handlers.is_empty()
        })
    }

    /// The type after the game's last is the library's own: an admin's edit on the way up, and a refusal on the way down.
    pub(crate) fn library(&self) -> MessageId {
        MessageId(self.len())
    }

    /// The one after that sends a client on to another server.
    pub(crate) fn redirect(&self) -> MessageId {
        MessageId(self.len() + 1)
    }

    #[track_caller]
    pub(crate) fn id_of<M: 'static>(&self) -> MessageId {
        let Some(id) = self.find::<M>() else {
            panic!("`{}` is not in this game's rules: register it with `message`", type_name::<M>())
        };
        id
    }

    #[track_caller]
    pub(crate) fn encode<M: Wire + 'static>(
        &self,
        message: &M,
        warnings: &mut Warnings,
    ) -> Result<Encoded, SendError> {
        let message_type = self.id_of::<M>();
        let known = &self.0[message_type.0];
        let (reliability, limit) = (known.reliability, known.max_bytes());
        Ok(Encoded { message_type, reliability, bytes: encode_within(message, limit, warnings)? })
    }

    #[track_caller]
    pub(crate) fn command_id<C: 'static>(&self) -> MessageId {
        let Some(id) = self.find::<C>().filter(|id| !self.0[id.0].commands.is_empty()) else {
            panic!(
                "`{}` is not a command in this game's rules: register it with `command`",
                type_name::<C>()
            )
        };
        id
    }

    /// `resets` counts those of the world that it is meant for.
    #[track_caller]
    pub(crate) fn encode_command<C: Wire + 'static>(
        &self,
        command: &C,
        resets: Option<u32>,
        warnings: &mut Warnings,
    ) -> Result<Command, SendError> {
        let id = self.command_id::<C>();
        let limit = self.0[id.0].max_bytes().min(MAX_COMMAND_BYTES);
        Ok(Command::new(id, resets, encode_within(command, limit, warnings)?))
    }

    /// The variant of each enum in a message, which tells one sound from another whatever their numbers are.
    pub(crate) fn variants(&self, id: MessageId, bytes: &[u8]) -> Vec<&'static str> {
        let mut names = Vec::new();
        if let Some(value) = self.get(id).and_then(|it| Value::from_bytes(&it.schema, bytes)) {
            list_variants(&value, &mut names);
        } else if let Some(Schema::Enum { variants, .. }) = self.get(id).map(|it| &it.schema) {
            // A field with a codec of its own hides all but the outermost.
            names.extend(
                BitReader::new(bytes).read_choice(variants.len()).map(|it| variants[it].name),
            );
        }
        names
    }

    fn find<M: 'static>(&self) -> Option<MessageId> {
        self.0.iter().position(|known| known.type_id == TypeId::of::<M>()).map(MessageId)
    }
}

fn list_variants(value: &Value, names: &mut Vec<&'static str>) {
    if let Value::Variant { name, .. } = value {
        names.push(name);
    }
    if let Value::Fields(fields) | Value::Variant { fields, .. } = value {
        for (_, field) in fields {
            list_variants(field, names);
        }
    }
}

/// The error is released without fields, so the size and the limit go in a warning.
pub(crate) fn encode_within<T: Wire>(
    value: &T,
    limit_bytes: usize,
    warnings: &mut Warnings,
) -> Result<Vec<u8>, SendError> {
    let bytes = wire::to_bytes(value);
    if bytes.len() > limit_bytes {
        let (name, size) = (type_name::<T>(), bytes.len());
        warnings.warn(Trap::TooLarge(name), || {
            format!(
                "a `{name}` of {size} bytes was not sent, because the limit for it is {limit_bytes}"
            )
        });
        return Err(SendError::TooLarge);
    }
    Ok(bytes)
}
