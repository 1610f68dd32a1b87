//! Lets a game decide who may join, at once or after asking a service of its own, and say whose account they have.

use std::{
    any::Any,
    fmt,
    net::SocketAddr,
    panic::AssertUnwindSafe,
    sync::{Arc, Mutex, PoisonError},
};

use super::Rules;
use crate::{
    ids::PlayerKey,
    input::Input,
    limits::{MAX_ACCOUNT_BYTES, MAX_NAME_BYTES},
    simulation::{incoming::Login, referee::Referee},
    text::plain_text,
    wire::{self, Wire},
};

pub(crate) type Gate<I> =
    Arc<dyn Fn(&Referee<I>, &Applicant<'_>) -> Result<(), String> + Send + Sync>;
pub(crate) type SlowGate<I> = Arc<dyn Fn(&Referee<I>, &Applicant<'_>, Answer) + Send + Sync>;

/// Someone who asks to join. See [`Rules::admit`].
pub struct Applicant<'a>(pub(crate) &'a Login);

impl Applicant<'_> {
    /// The name that they chose: at most 32 bytes of plain text.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What their client gave to [`Client::set_key`](crate::Client::set_key).
    pub fn key(&self) -> Option<PlayerKey> {
        self.0.key
    }

    /// What their client gave to [`Client::set_greeting`](crate::Client::set_greeting), if that reads as an `M`.
    pub fn greeting<M: Wire>(&self) -> Option<M> {
        wire::from_bytes(&self.0.greeting).ok()
    }

    /// Whether the host [trusts](crate::Server::trust) them.
    pub fn is_admin(&self) -> bool {
        self.0.is_admin
    }

    /// Where their connection comes from, if the host has [said](crate::Server::set_address).
    pub fn address(&self) -> Option<SocketAddr> {
        self.0.address
    }
}

impl fmt::Debug for Applicant<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Applicant").field("name", &self.name()).finish_non_exhaustive()
    }
}

struct Admitted {
    name: Option<String>,
    account: Option<String>,
    data: Box<dyn Any + Send + Sync>,
}

type Slot = Arc<Mutex<Option<Result<Admitted, String>>>>;

/// The means to let one applicant in or keep them out, later and from any thread. See [`Rules::admit_later`].
/// Dropping it refuses them.
#[must_use = "dropping an answer refuses the applicant"]
pub struct Answer {
    slot: Slot,
    name: Option<String>,
}

/// The server's end of an [`Answer`].
pub(crate) struct Question(Slot);

impl Answer {
    /// Has the player go by this name, cut to 32 bytes, in place of the one that they chose.
    pub fn with_name(mut self, name: &str) -> Self {
        self.name = Some(plain_text(name, MAX_NAME_BYTES));
        self
    }

    /// Lets them in at the next tick, if the server has room and they are still there.
    ///
    /// `account` is their lasting identity, of up to 128 bytes. A later login with the same one takes the player over, from
    /// any machine. With none they are a guest, known by their client's key. [`Referee::admission`] gives the rules the `data`,
    /// which is dropped when the login ends or fails.
    pub fn admit(mut self, account: Option<&str>, data: impl Any + Send + Sync) {
        if account.is_some_and(|account| account.len() > MAX_ACCOUNT_BYTES) {
            return self
                .refuse("the id of your account is over 128 bytes, which the server cannot keep");
        }
        let admitted = Admitted {
            name: self.name.take(),
            account: account.map(String::from),
            data: Box::new(data),
        };
        self.give(Ok(admitted));
    }

    /// Keeps them out. They see the reason, cut to 300 bytes.
    pub fn refuse(self, reason: &str) {
        self.give(Err(reason.into()));
    }

    /// The first one counts.
    fn give(&self, verdict: Result<Admitted, String>) {
        self.slot.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(verdict);
    }
}

impl Drop for Answer {
    fn drop(&mut self) {
        self.give(Err("the server could not check your login; try again".into()));
    }
}

impl fmt::Debug for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Answer").finish_non_exhaustive()
    }
}

impl Question {
    pub(crate) fn ask<I>(gate: &SlowGate<I>, world: &Referee<I>, login: &Login) -> Self {
        let slot = Slot::default();
        gate(world, &Applicant(login), Answer { slot: slot.clone(), name: None });
        Self(slot)
    }

    /// Once it has been answered, completes the login or gives the reason against it.
    pub(crate) fn settle(&self, login: &mut Login) -> Option<Result<(), String>> {
        let verdict = self.0.lock().unwrap_or_else(PoisonError::into_inner).take()?;
        Some(verdict.map(|Admitted { name, account, data }| {
            login.name = name.unwrap_or_else(|| login.name.clone());
            (login.account, login.data) = (account, Some(AssertUnwindSafe(data)));
        }))
    }
}

impl<I: Input> Rules<I> {
    /// Decides who may join, or log in again. The applicant sees the error, cut to 300 bytes.
    pub fn admit(
        mut self,
        hook: impl Fn(&Referee<I>, &Applicant<'_>) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        self.hooks.admit.push(Arc::new(hook));
        self
    }

    /// Decides it later, so that the game can ask a web service or a database while ticks go on. The hook runs once for each
    /// applicant whom the [`admit`](Self::admit) hooks let through. It must not wait, but hands the [`Answer`] to a thread or a
    /// task. [`ServerConfig`](crate::ServerConfig) limits how many wait, and for how long. A second call replaces the first.
    ///
    /// ```
    /// use wakeline::{Rules, Stick};
    /// # fn ask_login_service(_: &str) -> Option<(String, u32)> { None }
    ///
    /// struct Gold(u32);
    ///
    /// let rules = Rules::<Stick>::new("realm", 1)
    ///     .admit_later(|_, applicant, answer| {
    ///         let ticket: String = applicant.greeting().unwrap_or_default();
    ///         std::thread::spawn(move || match ask_login_service(&ticket) {
    ///             Some((account, gold)) => answer.admit(Some(&account), Gold(gold)),
    ///             None => answer.refuse("your ticket is not valid"),
    ///         });
    ///     })
    ///     .on_join(|world, player| world.admission::<Gold>(player).map(|gold| println!("{} gold", gold.0)));
    /// ```
    pub fn admit_later(
        mut self,
        hook: impl Fn(&Referee<I>, &Applicant<'_>, Answer) + Send + Sync + 'static,
    ) -> Self {
        self.hooks.admit_later = Some(Arc::new(hook));
        self
    }
}
