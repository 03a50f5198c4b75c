//! Structs of signals that travel together.

use super::{Signal, concat, select};

pub(crate) trait Bundle: Clone {
    /// Replaces each signal. `change` also gets its name: the path of its field after `name`.
    fn map(&self, name: &str, change: &mut dyn FnMut(&str, Signal) -> Signal) -> Self;

    fn signals(&self) -> Vec<Signal> {
        let mut signals = Vec::new();
        self.map("", &mut |_, signal| {
            signals.push(signal);
            signal
        });
        signals
    }

    /// Replaces each signal, given its counterpart in `other`.
    fn zip(&self, other: &Self, name: &str, mut change: impl FnMut(&str, Signal, Signal) -> Signal) -> Self {
        let mut others = other.signals().into_iter();
        self.map(name, &mut |name, signal| change(name, signal, others.next().expect("the bundles have one form")))
    }

    /// The values of the last cycle in which `enable` was high.
    fn held(&self, name: &str, enable: Signal) -> Self {
        self.map(name, &mut |name, signal| signal.held(name, enable))
    }

    /// The values of the cycle before.
    fn delayed(&self, name: &str) -> Self {
        self.held(name, Signal::high())
    }

    /// The option at `index`, each signal as wide as its widest counterpart.
    fn select(index: Signal, options: &[Self]) -> Self {
        let mut columns: Vec<_> = options.iter().map(|option| option.signals().into_iter()).collect();
        options[0]
            .map("", &mut |_, _| select(index, &columns.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>()))
    }

    /// All that changes, as one word.
    fn pack(&self) -> Signal {
        concat(self.signals().into_iter().filter(|signal| !signal.is_steady()))
    }

    /// The bundle in a word that [`Bundle::pack`] made of one like this.
    fn unpack(&self, name: &str, word: Signal) -> Self {
        let mut end = 0;
        self.map(name, &mut |name, signal| {
            if signal.is_steady() {
                return signal;
            }
            end += signal.width();
            word.bits(end - signal.width()..end).named(name)
        })
    }
}

impl Bundle for () {
    fn map(&self, _: &str, _: &mut dyn FnMut(&str, Signal) -> Signal) -> Self {}
}

impl Bundle for Signal {
    fn map(&self, name: &str, change: &mut dyn FnMut(&str, Signal) -> Signal) -> Self {
        change(name, *self)
    }
}

impl<T: Bundle> Bundle for Vec<T> {
    fn map(&self, name: &str, change: &mut dyn FnMut(&str, Signal) -> Signal) -> Self {
        self.iter().enumerate().map(|(index, item)| item.map(&format!("{name}{index}"), change)).collect()
    }
}

impl<A: Bundle, B: Bundle> Bundle for (A, B) {
    fn map(&self, name: &str, change: &mut dyn FnMut(&str, Signal) -> Signal) -> Self {
        (self.0.map(name, change), self.1.map(name, change))
    }
}

/// Declares a struct that is a [`Bundle`].
macro_rules! bundle {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty,)+ }) => {
        $(#[$meta])*
        #[derive(Clone)]
        $visibility struct $name { $($(#[$field_meta])* pub $field: $type,)+ }

        impl $crate::rtl::Bundle for $name {
            fn map(&self, name: &str, change: &mut dyn FnMut(&str, $crate::rtl::Signal) -> $crate::rtl::Signal) -> Self {
                Self { $($field: $crate::rtl::Bundle::map(&self.$field, &format!("{name}_{}", stringify!($field)), change),)+ }
            }
        }
    };
}
pub(crate) use bundle;
