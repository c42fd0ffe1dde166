/** Trains and runs small neural networks with libshoal. Start at {@link shoal.Model}. */
package shoal;
