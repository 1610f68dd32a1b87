//! Starts a [`Game`] in a page, which joins the server that served it.

use wakeline::{Input, Rules};

use super::{Game, config::JoinConfig};
use crate::{browser::connector::Connector, error::Error, invite::Invite};

impl<I: Input> Game<I> {
    /// Starts to join the server that served this page. If none did, [`frame`](Self::frame) gives [`Error::NoServer`].
    pub fn join_page(rules: Rules<I>, config: JoinConfig) -> Result<Self, Error> {
        Self::connect(rules, Connector::default(), config)
    }

    pub(super) fn connector_to(&self, invite: Invite) -> Result<Connector, Error> {
        Ok(Connector::to(invite))
    }
}
