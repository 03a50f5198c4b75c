//! Structs of signals that travel together.

use indexmap::IndexMap;

use crate::graph::Signal;
use crate::ops::{concat, select};

/// Signals that all go one way. [`bundle!`](crate::bundle!) declares a struct that is one.
///
/// A tuple is none, on purpose: its signals would have no names in the Verilog.
pub trait Bundle: Clone {
    /// Replaces each signal. `change` also gets its name, which is `name` and then the path of its field.
    fn map(&self, name: &str, change: &mut dyn FnMut(&str, Signal) -> Signal) -> Self;

    /// Its signals, in the order of their fields.
    fn signals(&self) -> Vec<Signal> {
        let mut signals = Vec::new();
        self.map("", &mut |_, signal| {
            signals.push(signal);
            signal
        });
        signals
    }

    /// Replaces each signal, given its counterpart in `other`.
    fn zip(&self, other: &Self, mut change: impl FnMut(Signal, Signal) -> Signal) -> Self {
        let mut others = other.signals().into_iter();
        self.map("", &mut |_, signal| change(signal, others.next().expect("the bundles have one form")))
    }

    /// Names each signal that has no name yet.
    fn named(&self, name: &str) -> Self {
        self.map(name, &mut |name, signal| signal.named(name))
    }

    /// A [wire](Signal::wire) as wide as each signal.
    fn like_wires(&self, name: &str) -> Self {
        self.map(name, &mut |name, signal| Signal::wire(name, signal.width()))
    }

    /// A [register](Signal::register) as wide as each signal.
    fn like_registers(&self, name: &str) -> Self {
        self.map(name, &mut |name, signal| Signal::register(name, signal.width()))
    }

    /// Drives each of these wires.
    fn drive(&self, values: &Self) {
        self.signals().into_iter().zip(values.signals()).for_each(|(wire, value)| wire.drive(value));
    }

    /// Has each of these registers take its value where `condition` holds.
    fn update(&self, condition: Signal, values: &Self) {
        self.zip(values, |register, value| register.when(condition, value));
    }

    /// The registers of a pipeline stage, which load with `enable`. A [static](Signal::is_static) signal gets none.
    fn staged(&self, name: &str, enable: Signal) -> Self {
        self.map(name, &mut |name, signal| if signal.is_static() { signal } else { signal.held(name, enable) })
    }

    /// The option at `index`, each signal as wide as its widest counterpart.
    fn select(index: Signal, options: &[Self]) -> Self {
        let mut columns = Vec::from_iter(options.iter().map(|option| option.signals().into_iter()));
        options[0].map("", &mut |_, _| select(index, columns.iter_mut().filter_map(Iterator::next)))
    }

    /// All that is not static, as one word with the first field lowest.
    fn pack(&self) -> Signal {
        concat(self.signals().into_iter().filter(|signal| !signal.is_static()))
    }

    /// The bundle in a word that [`Bundle::pack`] made of one like this.
    fn unpack(&self, name: &str, word: Signal) -> Self {
        let mut end = 0;
        self.map(name, &mut |name, signal| {
            if signal.is_static() {
                return signal;
            }
            end += signal.width();
            word.bits(end - signal.width()..end).named(name)
        })
    }
}

/// The name in Verilog of `field` of something that is called `name`. Either may be empty.
pub fn field_name(name: &str, field: &str) -> String {
    if name.is_empty() || field.is_empty() { format!("{name}{field}") } else { format!("{name}_{field}") }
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

/// A list whose items have names of their own, and not just numbers.
impl<T: Bundle> Bundle for IndexMap<String, T> {
    fn map(&self, name: &str, change: &mut dyn FnMut(&str, Signal) -> Signal) -> Self {
        self.iter().map(|(key, item)| (key.clone(), item.map(&field_name(name, key), change))).collect()
    }
}

/// Declares a struct that is a [`Bundle`], with public fields.
///
/// A field's signals are named after it, unless `as` gives another name. With `as ""` they read as the struct's own:
///
/// ```
/// use tilewright_rtl::{Signal, bundle};
///
/// bundle! {
///     struct Numbered<T> {
///         number: Signal,
///         item: T as "",
///     }
/// }
/// ```
#[macro_export]
macro_rules! bundle {
    (
        $(#[$meta:meta])* $visibility:vis struct $name:ident $(<$($parameter:ident),+>)? {
            $($(#[$field_meta:meta])* $field:ident: $type:ty $(as $label:literal)?,)+
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone)]
        $visibility struct $name $(<$($parameter),+>)? { $($(#[$field_meta])* pub $field: $type,)+ }

        impl $(<$($parameter: $crate::Bundle),+>)? $crate::Bundle for $name $(<$($parameter),+>)? {
            fn map(&self, name: &str, change: &mut dyn FnMut(&str, $crate::Signal) -> $crate::Signal) -> Self {
                Self {
                    $($field: $crate::Bundle::map(
                        &self.$field,
                        &$crate::field_name(name, [$($label,)? stringify!($field)][0]),
                        change,
                    ),)+
                }
            }
        }
    };
}

bundle! {
    /// An item with signals beside it that a block passes on and does not look into, like AXI's USER.
    pub struct WithSideband<T, S> {
        /// What the block works on.
        item: T as "",
        /// What its caller gets back with the result.
        sideband: S as "",
    }
}

impl<T, S> WithSideband<T, S> {
    /// Changes the item, and keeps the sideband.
    pub fn map_item<U>(self, change: impl FnOnce(T) -> U) -> WithSideband<U, S> {
        WithSideband { item: change(self.item), sideband: self.sideband }
    }
}
