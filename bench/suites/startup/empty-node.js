// Does nothing but print the pipeline's first result, so that both are timed to the same event.
console.log('to: 1');
