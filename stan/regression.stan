// Every model of netlab.spatial.fit: a linear predictor with normal effects, some of them
// correlated over space. The formula and the family arrive as data, so this compiles once.
//
// The sampler moves in coordinates z that are close to independent standard normals. Block by
// block, take an effect with prior sd s. If the data were normal, and gave it some information
// and a score once the earlier blocks are known, then its posterior would be that of s * c, with
//     c = spread * (s * score * spread + z),    spread = 1 / sqrt(1 + s^2 * information).
// So an effect rich in data is centred, and a poor one is non-centred. Scores and information only
// choose the coordinates. Poor ones would slow the sampler, and leave the posterior as it is.
data {
  int<lower=1, upper=4> family;     // Poisson, negative binomial, binomial, Gaussian
  int<lower=0> N;                   // rows, unless they are turned: see E
  vector[N] y;
  vector[N] trials;                 // or how many like rows a Gaussian y is the mean of
  real within;                      // their sum of squares about those means
  int<lower=0> C;                   // distinct counts, for the negative binomial
  vector[C] count, frequency;
  int<lower=0> R, zeros;            // zero inflation: its coefficients, and the rows that are 0
  matrix[R ? N : 0, R] X_zero;
  vector[R ? N : 0] baseline_zero;
  array[zeros] int zero_row;

  // The linear predictor is baseline + X * coefficients + Z * effect. Z is sparse.
  vector[N] baseline;
  int<lower=1> P;
  matrix[N, P] X;
  int<lower=0> Z_size;
  vector[Z_size] Z_value;
  array[Z_size] int Z_column;
  array[N + 1] int Z_start;

  // theta holds the dispersion; the field's sd, own noise or smooth share, and range; group sds.
  int<lower=4> H;
  vector[H] held;
  int<lower=0> F;                   // those that are not held
  array[F] int free;
  array[F] int prior;               // half-normal, log-normal, beta, half-Cauchy, exponential, flat
  vector[F] prior_a, prior_b, power, inverse_upper;
  vector[F] guess, unit;
  matrix[F, F] guess_root;

  // A field is a mixture of M patterns over the places, and what they leave out joins each
  // place's own noise. Their covariance has a root at each of G knots of the log range.
  int<lower=0, upper=1> has_share;
  int<lower=0> places, M, G;
  matrix[places, M] patterns;
  array[G > 1 ? G : 0] matrix[M, M] roots;
  vector[G] left_out;
  real first_knot, knot_step, field_variance;
  matrix[M, G] pull, strength;      // each wave's fitted height, and the root of its information
  matrix[M, H] wave_error;
  // With a Gaussian outcome and a row for each place, the field integrates out. At each knot, the
  // rows are turned into E independent ones by the eigenvectors of the field's correlations.
  int<lower=0> E, E_columns;
  array[G] vector[E] eigenvalues, turned_y;
  array[G] matrix[E, E_columns] turned_design;

  // The other effects come in B blocks, of which the first are dense and the last of those is the
  // coefficients. A block's row of `links` holds its coupling to earlier ones, then its rotation.
  int<lower=1> B, dense, D, Q;
  array[B] int width, variance_of;
  vector[Q] score, information;
  matrix[Q, H] error;               // how each variance adds to the error of an effect's estimate
  matrix[D, M + D] links;
  array[B + 1] int link_first;      // the sparse blocks' couplings, end to end
  vector[link_first[B + 1] - 1] link_value;
  array[link_first[B + 1] - 1] int link_column;
  array[Q + B] int link_start;
}
parameters {
  vector[F] z_theta;
  vector[M] z_wave;
  vector[Q] z;
  vector[R] zero_coefficient;       // like the coefficients, in prior sds from the prior mean
}
transformed parameters {
  vector[H] theta = held;
  vector[places + Q] effect = rep_vector(0.0, places + Q);
  real log_density = 0;             // the priors, every Jacobian, and an integrated likelihood
  {
    // An sd is on a linear scale from about 1 to 4 units, and on a log scale either side. Its unit
    // is its standard error. On a log scale throughout, it would have a long tail and a steep wall.
    if (F) {
      vector[F] x = guess + guess_root * z_theta;
      for (f in 1:F) {
        real t = log1p_exp(x[f]) / 4;
        real unbounded = 4 * unit[f] * sinh(t);
        real room = inv(1 + unbounded * inverse_upper[f]);
        theta[free[f]] = unbounded * room;
        real log_value = log(theta[free[f]]);
        real v = exp(power[f] * log_value);  // The prior is on this power.
        log_density += log_inv_logit(x[f]) + log(cosh(t)) + 2 * log(room)
                       + (power[f] - 1) * log_value;
        if (prior[f] == 1) log_density += normal_lpdf(v | 0, prior_b[f]);
        if (prior[f] == 2) log_density += lognormal_lpdf(v | prior_a[f], prior_b[f]);
        if (prior[f] == 3) log_density += (prior_a[f] - 1) * log(v) + (prior_b[f] - 1) * log(room);
        if (prior[f] == 4) log_density += cauchy_lpdf(v | 0, prior_b[f]);
        if (prior[f] == 5) log_density -= v / prior_b[f];
      }
    }

    // Cubic (Catmull-Rom) interpolation mixes the four nearest knots, from g on.
    int g = 1;
    vector[min(G, 4)] mix = rep_vector(1, min(G, 4));
    if (G > 1) {
      real wanted = (log(theta[4]) - first_knot) / knot_step;
      real position = fmin(fmax(wanted, 1), G - 2);
      // The posterior is negligible at the grid's ends, and must not level out beyond them.
      log_density -= 0.5 * square(wanted - position);
      while (g + 1 < position) g += 1;
      real t = position - g;
      mix = [-0.5 * t * square(1 - t), 1 + square(t) * (1.5 * t - 2.5),
             t * (0.5 + t * (2 - 1.5 * t)), -0.5 * square(t) * (1 - t)]';
    }

    // The variances: the dispersion's, the smooth field's, the noise's, 1, and the groups'.
    vector[H] variance = square(theta);
    if (has_share) {
      variance[3] = variance[2] * (1 - theta[3]);
      variance[2] *= theta[3];
    }
    if (G) variance[3] += variance[2] * fmax(left_out[g:(g + rows(mix) - 1)]' * mix, 1e-12);
    variance[4] = 1;
    // A copy that is never indexed, which lets the compiler treat what follows as whole vectors.
    vector[H] variances = rep_vector(0.0, H);
    variances += variance;

    vector[M + D] rotated = rep_vector(0.0, M + D);
    if (M) {
      real s = sqrt(variance[2]);
      vector[M] usual = square(block(strength, 1, g, M, rows(mix)) * mix);
      vector[M] height = block(pull, 1, g, M, rows(mix)) * mix;
      vector[M] gain = inv(wave_error * variances);
      vector[M] wave_spread = inv_sqrt(1 + variance[2] * (usual .* gain));
      vector[M] wave_score = height .* (1 + field_variance * usual) .* gain;
      vector[M] wave = wave_spread .* (s * (wave_score .* wave_spread) + z_wave);
      log_density += sum(log(wave_spread)) - 0.5 * dot_self(wave);
      vector[M] amount = s * wave;
      if (G > 1) {
        amount = mix[1] * (roots[g] * amount) + mix[2] * (roots[g + 1] * amount)
                 + mix[3] * (roots[g + 2] * amount) + mix[4] * (roots[g + 3] * amount);
      }
      rotated[1:M] = amount;
      effect[1:places] = patterns * amount;
    }

    int done = 0;
    for (b in 1:B) {
      int n = width[b];
      real s = sqrt(variance[variance_of[b]]);
      vector[n] own = segment(z, done + 1, n);
      vector[n] left = segment(score, done + 1, n);
      if (b > dense) {
        int size = link_first[b + 1] - link_first[b];
        left -= csr_matrix_times_vector(n, places + done, segment(link_value, link_first[b], size),
                                        segment(link_column, link_first[b], size),
                                        segment(link_start, done + b, n + 1),
                                        head(effect, places + done));
      } else if (M + done) {
        left -= block(links, done + 1, 1, n, M + done) * head(rotated, M + done);
      }
      vector[n] gain = inv(block(error, done + 1, 1, n, H) * variances);
      vector[n] spread = inv_sqrt(1 + square(s) * (segment(information, done + 1, n) .* gain));
      vector[n] c = spread .* (s * (left .* gain .* spread) + own);
      log_density += sum(log(spread)) - 0.5 * dot_self(c);
      vector[n] found = s * c;
      if (b <= dense) {
        rotated[(M + done + 1):(M + done + n)] = found;
        found = block(links, done + 1, M + done + 1, n, n) * found;
      }
      effect[(places + done + 1):(places + done + n)] = found;
      done += n;
    }

    // The sum of squares is interpolated on a log scale. It can grow by orders of magnitude from
    // one knot to the next, and two of the cubic's weights are negative.
    if (E) {
      real log_squares = 0;
      for (k in 1:rows(mix)) {
        int at = g + k - 1;
        vector[E] total = variance[2] * eigenvalues[at] + variance[1];
        vector[E] residual = turned_y[at] - turned_design[at] * effect;
        log_density -= 0.5 * mix[k] * sum(log(total));
        log_squares += mix[k] * log(sum(square(residual) ./ total));
      }
      log_density -= 0.5 * exp(log_squares);
    }
  }
}
model {
  target += log_density;
  zero_coefficient ~ std_normal();
  vector[N] eta = baseline + X * segment(effect, places + D - P + 1, P);
  if (Z_size) eta += csr_matrix_times_vector(N, places + Q, Z_value, Z_column, Z_start, effect);

  if (family == 4) {
    target += -sum(trials) * log(theta[1])
              - 0.5 * (within + dot_product(trials, square(y - eta))) / square(theta[1]);
  } else {
    // Minus the log probability of a zero is phi * surprise.
    real phi = family == 2 ? inv(square(theta[1]) + 1e-8) : 1;
    vector[N] surprise = eta - log(phi);
    if (family == 3) surprise = trials .* log1p_exp(surprise);
    else surprise = exp(surprise);
    if (family == 2) {
      // The variance is mean + mean^2 / phi. Gamma functions are needed once for each count.
      surprise = log1p(surprise);
      target += dot_product(frequency, lgamma(count + phi)) - N * lgamma(phi)
                - sum(y) * log(phi) - dot_product(y, surprise);
    }
    target += dot_product(y, eta) - phi * sum(surprise);
    if (R) {
      vector[N] log_odds = baseline_zero + X_zero * zero_coefficient;
      target += sum(log1p_exp(log_odds[zero_row] + phi * surprise[zero_row]))
                - sum(log1p_exp(log_odds));
    }
  }
}
