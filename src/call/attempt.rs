//! One attempt: its time limit, what it met, and what the caller would get of it.

use super::action::{Delivery, Event};
use super::input::Failure;
use crate::retry::{Assessment, Category, Operation, Reason, Stop, Verdict, assess_error};

/// What the parts of a call share during one step.
pub struct Context<'a> {
    pub operation: &'a mut Operation,
    pub events: &'a mut Vec<Event>,
    pub now: f64,
}

impl Context<'_> {
    pub fn deadline(&self) -> f64 {
        self.operation.deadline(self.now)
    }
}

/// The decision to leave the loop.
#[derive(Clone, Copy, Debug)]
pub struct Exit(pub Stop, pub Delivery);

impl From<Stop> for Exit {
    fn from(stop: Stop) -> Self {
        Self(stop, Delivery::RetryError)
    }
}

/// What an attempt left besides its response.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    Nothing,
    Record,
    /// The transport or the body's stream threw, or the time ran out.
    Error,
    /// The body is no record.
    Refusal,
}

#[derive(Clone, Copy, Debug)]
pub struct Attempt {
    pub assessment: Assessment,
    pub product: Product,
    /// Whether the driver holds a response that has been neither read nor released.
    pub has_response: bool,
    pub began_at: f64,
    /// When its time runs out.
    pub until: f64,
    /// Whether that is the end of the budget too.
    pub ends_budget: bool,
    pub has_timed_out: bool,
}

impl Attempt {
    pub const NONE: Self = Self {
        assessment: Assessment::SUCCESS,
        product: Product::Nothing,
        has_response: false,
        began_at: 0.0,
        until: f64::INFINITY,
        ends_budget: true,
        has_timed_out: false,
    };

    pub fn begin(cx: &mut Context) -> Self {
        let own_limit = cx.operation.begin_attempt(cx.now);
        Self::within(own_limit, cx)
    }

    /// `own_limit` is its time limit, if that ends before the budget does.
    pub fn within(own_limit: Option<f64>, cx: &Context) -> Self {
        let until = own_limit.map_or(cx.deadline(), |limit| cx.now + limit);
        Self { began_at: cx.now, until, ends_budget: own_limit.is_none(), ..Self::NONE }
    }

    pub fn take_response(&mut self, assessment: Assessment) {
        (self.assessment, self.has_response) = (assessment, true);
    }

    /// `carried` assesses the error's response. A nested call has done its own retrying, so its error ends this one.
    pub fn take_error(
        &mut self,
        failure: &Failure,
        carried: Option<Assessment>,
        operation: &mut Operation,
    ) -> Result<(), Exit> {
        if let Some(inner) = &failure.nested {
            operation.record(&Assessment { category: inner.category, status: inner.status, ..Assessment::SUCCESS });
            return Err(Exit(Stop::like(inner), Delivery::AttemptError));
        }
        self.assessment = assess_error(&failure.error, carried);
        (self.product, self.has_response) = (Product::Error, carried.is_some());
        Ok(())
    }

    pub fn time_out(&mut self, cx: &mut Context) {
        cx.events.push(Event::TimedOut);
        self.assessment = self.assessment.failing(Verdict::Temporary, Category::Timeout);
        (self.product, self.has_timed_out) = (Product::Error, true);
    }

    /// Records what the attempt has met so far, and ends the call if the budget ran out with it.
    pub fn record(&self, cx: &mut Context) -> Result<(), Exit> {
        cx.operation.record(&self.assessment);
        if self.has_timed_out && self.ends_budget {
            return Err(Exit(Stop::for_now(Reason::BudgetExhausted, 0.0), Delivery::AttemptError));
        }
        Ok(())
    }

    pub fn discard_response(&mut self, cx: &mut Context) {
        if std::mem::take(&mut self.has_response) {
            cx.events.push(Event::Discard);
        }
    }
}
