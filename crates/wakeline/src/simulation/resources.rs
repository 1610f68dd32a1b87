//! A game's own server state, such as a database handle or a physics engine. Each server makes its own, so that
//! two servers from one `Rules` share nothing.

use std::{
    any::{Any, TypeId, type_name},
    sync::Arc,
};

type Value = Box<dyn Any + Send>;

/// How to make one type of resource.
#[derive(Clone)]
pub(crate) struct ResourceType {
    pub(crate) type_id: TypeId,
    pub(crate) rust_name: &'static str,
    make: Arc<dyn Fn() -> Value + Send + Sync>,
}

impl ResourceType {
    pub(crate) fn new<T: Send + 'static>(make: impl Fn() -> T + Send + Sync + 'static) -> Self {
        Self {
            type_id: TypeId::of::<T>(),
            rust_name: type_name::<T>(),
            make: Arc::new(move || Box::new(make())),
        }
    }
}

/// One value of each registered type. A slot is empty while its value is lent out.
pub(super) struct Resources(Vec<(TypeId, Option<Value>)>);

impl Resources {
    pub(super) fn new(types: &[ResourceType]) -> Self {
        Self(types.iter().map(|it| (it.type_id, Some((it.make)()))).collect())
    }

    #[track_caller]
    pub(super) fn get<T: 'static>(&self) -> &T {
        let value = self.0[self.index::<T>()].1.as_ref();
        let Some(value) = value.and_then(|value| value.downcast_ref()) else { is_lent::<T>() };
        value
    }

    #[track_caller]
    pub(super) fn get_mut<T: 'static>(&mut self) -> &mut T {
        let index = self.index::<T>();
        let value = self.0[index].1.as_mut();
        let Some(value) = value.and_then(|value| value.downcast_mut()) else { is_lent::<T>() };
        value
    }

    #[track_caller]
    pub(super) fn lend<T: 'static>(&mut self) -> Box<T> {
        let index = self.index::<T>();
        let value = self.0[index].1.take();
        let Some(value) = value.and_then(|value| value.downcast().ok()) else { is_lent::<T>() };
        value
    }

    pub(super) fn give_back<T: Send + 'static>(&mut self, value: Box<T>) {
        let index = self.index::<T>();
        self.0[index].1 = Some(value);
    }

    pub(super) fn erased(&self, type_id: TypeId) -> &dyn Any {
        let slot =
            self.0.iter().find(|(of, _)| *of == type_id).and_then(|(_, value)| value.as_deref());
        slot.expect("nothing is lent between ticks")
    }

    pub(super) fn replace(&mut self, type_id: TypeId, value: Value) {
        if let Some((_, slot)) = self.0.iter_mut().find(|(of, _)| *of == type_id) {
            *slot = Some(value);
        }
    }

    #[track_caller]
    fn index<T: 'static>(&self) -> usize {
        let Some(index) = self.0.iter().position(|(of, _)| *of == TypeId::of::<T>()) else {
            panic!(
                "`{}` is not in this game's rules: register it with `resource`",
                type_name::<T>()
            )
        };
        index
    }
}

#[track_caller]
fn is_lent<T>() -> ! {
    panic!("`{}` is in use by `with_resource`: use its closure's second argument", type_name::<T>())
}
